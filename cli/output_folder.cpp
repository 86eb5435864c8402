#include "cli/output_folder.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "formats/workplace.h"
#include "results/stored.h"
#include "tosa/case.h"

namespace tosafuzz::cli {
namespace {

bool is_input(const Arguments& arguments, const std::filesystem::path& file) {
  std::vector<std::filesystem::path> inputs(arguments.inputs.begin(), arguments.inputs.end());
  for (const auto* named : {&arguments.regions, &arguments.dumps}) {
    for (const std::string& pair : *named) inputs.emplace_back(pair.substr(pair.find('=') + 1));
  }
  for (const auto& name :
       {arguments.compiled, arguments.config, arguments.history, arguments.truth, arguments.system}) {
    inputs.emplace_back(name.value_or(""));
  }
  std::vector<std::string> models = arguments.paths;
  models.push_back(arguments.path);
  for (const std::string& model : models) {
    inputs.emplace_back(model);
    if (const auto files = attempt([&] { return tosa::files_of_model(model); })) {
      inputs.insert(inputs.end(), files->begin(), files->end());
    }
  }
  std::error_code error;
  return std::filesystem::is_regular_file(file, error) &&
         std::ranges::any_of(inputs, [&](const std::filesystem::path& input) {
           // A folder of samples or dumps names all its files.
           const bool is_data = input != arguments.path && formats::is_folder(input);
           return equivalent(input, is_data ? file.parent_path() : file, error);
         });
}

}  // namespace

OutputFolder::OutputFolder(const Arguments& arguments) : folder_(arguments.out), earlier_(arguments.out.value_or("")) {
  if (!folder_) return;
  const nlohmann::json list =
      attempt([&] { return formats::parse_json(as_text(formats::read_file(list_file()))); }).value_or(nullptr);
  std::error_code error;
  const std::vector<std::filesystem::directory_entry> entries(std::filesystem::directory_iterator(*folder_, error), {});
  for (const std::filesystem::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    const std::string kind = formats::without_numbers(name);
    const bool looks_like_output = kind == "output#.npy" || kind == "oracle#.npy";
    if ((!looks_like_output && !list.contains(name)) || !entry.is_regular_file(error) ||
        is_input(arguments, entry.path())) {
      continue;
    }
    if (list.contains(name) && list[name] == results::fingerprint_of_file(entry.path())) {
      std::filesystem::remove(entry.path(), error);
    } else if (looks_like_output) {
      earlier_.move(name);
    }
  }
}

std::filesystem::path OutputFolder::list_file() const {
  return formats::private_folder_in(folder_.value_or("")) / "outputs.json";
}

std::filesystem::path OutputFolder::make_room(const std::string& name) {
  std::filesystem::path file = folder_.value_or("") / name;
  if (std::error_code error; std::filesystem::is_regular_file(file, error)) earlier_.move(name);
  return file;
}

void OutputFolder::list(const std::string& name, std::string fingerprint) {
  written_[name] = std::move(fingerprint);
  formats::write_file(list_file(), as_bytes(formats::json_text(written_)));
}

std::string OutputFolder::write(const std::string& name, ByteView bytes) {
  const std::filesystem::path file = make_room(name);
  formats::write_file(file, bytes);
  list(name, results::fingerprint_of(as_text(bytes)));
  return file;
}

std::filesystem::path OutputFolder::staged(const std::string& name) const {
  return formats::private_folder_in(folder_.value_or("")) / (name + ".part");
}

std::string OutputFolder::adopt(const std::string& name) {
  const std::filesystem::path file = make_room(name);
  std::error_code error;
  std::filesystem::rename(staged(name), file, error);
  if (error) fail(formats::kCannotWrite, "{}: cannot write: {}", file.string(), error.message());
  list(name, results::fingerprint_of_file(file));
  return file;
}

void refuse_to_overwrite_input(const Arguments& arguments, const std::filesystem::path& output) {
  if (!is_input(arguments, output)) return;
  fail(ErrorKind::kBadInput, "{}: this is an input of the command, and would be overwritten; name another file",
       output.string());
}

}  // namespace tosafuzz::cli
