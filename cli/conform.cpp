// The conform command: a matrix of operators and types, for one target or for several side by side.

#include "fuzz/conform.h"

#include <map>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "generators/features.h"
#include "reports/page.h"

namespace tosafuzz::cli {
namespace {

/// The rows of a profile include those of its extensions. These two add none, and would blur the others.
tosa::Parts rows_of(const Arguments& arguments) {
  const tosa::Parts scope = scope_of(arguments);
  if (!arguments.extensions.empty()) return scope;
  return (scope | tosa::part::kControlFlow | tosa::part::kVariable) &
         ~(tosa::part::kDynamic | tosa::part::kInexactRound);
}

constexpr std::string_view kPageFile = "index.html";

/// What `conform --json` prints for one target.
nlohmann::json matrix_of(const fuzz::Sweep& settings) {
  nlohmann::json matrix{{"target", settings.target->name()},
                        {"version", settings.target->version()},
                        {"cases_per_row", settings.cases_per_row}};
  std::map<std::string_view, int64_t> totals{{"passed", 0}, {"wrong", 0}, {"refused", 0}, {"crashed", 0}};
  for (const fuzz::RowResult& row : sweep(settings)) {
    const std::string_view op = name_of(row.form.op);
    const std::string name = name_of(generators::Feature::of(row.form));
    ++totals[row.status()];
    matrix["rows"].push_back({{"operator", op},
                              {"types", name.size() > op.size() ? name.substr(op.size() + 1) : "any"},
                              {"status", row.status()},
                              {"passed", row.passed},
                              {"wrong", row.wrong},
                              {"refused", row.refused},
                              {"crashed", row.crashed},
                              {"detail", row.detail}});
  }
  for (const auto& [status, count] : totals) matrix[status] = count;
  return matrix;
}

std::string word_in(const nlohmann::json& object, const char* key) {
  return object[key].is_string() ? printable(object[key].get<std::string>()) : object[key].dump();
}

std::string counts_table(const nlohmann::json& matrix) {
  constexpr std::string_view kLine = "{:<22} {:<28} {:>6} {:>6} {:>7} {:>7}  {}\n";
  std::string text = fmt::format(kLine, "operator", "types", "passed", "wrong", "refused", "crashed", "status");
  for (const nlohmann::json& row : matrix["rows"]) {
    const auto word = [&](const char* key) { return word_in(row, key); };
    text += fmt::format(kLine, word("operator"), word("types"), word("passed"), word("wrong"), word("refused"),
                        word("crashed"),
                        fmt::format("{}{}{:.100}", word("status"), word("detail").empty() ? "" : ": ", word("detail")));
  }
  return text;
}

std::string side_by_side(const nlohmann::json& matrices) {
  std::string text;
  const auto line = [&](std::string_view op, std::string_view types, const auto& cell) {
    text += fmt::format("{:<22} {:<28}", op, types);
    for (const nlohmann::json& matrix : matrices) text += fmt::format(" {:<9}", cell(matrix));
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  };
  line("operator", "types", [](auto& matrix) { return std::string(targets::program_of(word_in(matrix, "target"))); });
  const nlohmann::json& rows = matrices.front()["rows"];
  for (size_t i = 0; i < rows.size(); ++i) {
    line(word_in(rows[i], "operator"), word_in(rows[i], "types"),
         [&](const nlohmann::json& matrix) { return word_in(matrix["rows"][i], "status"); });
  }
  return text;
}

void write_matrix_page(const std::filesystem::path& folder, nlohmann::json matrices) {
  for (nlohmann::json& matrix : matrices) {
    matrix["target"] = targets::without_folders(matrix["target"].get<std::string>());
    for (nlohmann::json& row : matrix["rows"]) {
      row["detail"] = formats::without_local_paths(row["detail"].get<std::string>());
    }
  }
  formats::SetAside(folder).move(kPageFile);
  formats::write_file(folder / kPageFile,
                      as_bytes(reports::page_with(formats::compact_text({{"conformance", matrices}}))));
}

}  // namespace

Report conform_command(const Arguments& arguments) {
  std::vector<targets::TargetPtr> all;
  for (const std::string& name : arguments.targets.empty() ? std::vector<std::string>{"builtin"} : arguments.targets) {
    all.push_back(targets::make_target(name));
  }
  fuzz::Sweep settings{.rows = generators::support_named(arguments.ops, rows_of(arguments)),
                       .seed = parse_number("--seed", arguments.seed),
                       .jobs = jobs_of(arguments),
                       .out = arguments.out};
  if (arguments.cases) {
    settings.cases_per_row = static_cast<int64_t>(parse_number("--cases", *arguments.cases, 1, 100000));
  }
  if (arguments.out) formats::make_folder(*arguments.out);
  ProgressLine progress;
  settings.progress = [&](size_t done) {
    progress.update("{} of {} rows on {}", done, settings.rows.forms.size(), settings.target->backend().name);
  };

  Report report;
  nlohmann::json matrices;
  for (const targets::TargetPtr& target : all) {
    settings.target = target;
    if (arguments.out && all.size() > 1) {
      settings.out =
          std::filesystem::path(*arguments.out) / fmt::format("{}-{}", matrices.size() + 1, target->backend().name);
    }
    const nlohmann::json& matrix = matrices.emplace_back(matrix_of(settings));
    const auto word = [&](const char* key) { return word_in(matrix, key); };
    report.text += fmt::format("{} rows on {}: {} passed, {} wrong, {} refused, {} crashed\n", matrix["rows"].size(),
                               word("target"), word("passed"), word("wrong"), word("refused"), word("crashed"));
    if (matrix["wrong"] > 0 || matrix["crashed"] > 0) report.status = ExitStatus::kFinding;
  }
  report.text.insert(0, all.size() > 1 ? side_by_side(matrices) : counts_table(matrices.front()));
  report.json = all.size() > 1 ? nlohmann::json{{"targets", matrices}} : matrices.front();
  if (arguments.out) {
    write_matrix_page(*arguments.out, matrices);
    report.text += fmt::format("page: {}\n", printable((std::filesystem::path(*arguments.out) / kPageFile).string()));
  }
  if (report.status != ExitStatus::kFinding &&
      std::ranges::all_of(matrices, [](const nlohmann::json& matrix) { return matrix["passed"] == 0; })) {
    report.status = ExitStatus::kBadInput;
    report.complaint = "nothing was compared";
  }
  return report;
}

}  // namespace tosafuzz::cli
