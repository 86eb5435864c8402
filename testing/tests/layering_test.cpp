// Every include against the table of folders in docs/development.md. The build refuses most such includes too, but it
// believes any link line, and cannot see a relative path.

#include <map>
#include <ranges>
#include <set>

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;

/// From a folder, such as "npu_sim/isa/", to those that it may include from, itself among them.
using Layers = std::map<std::string, std::set<std::string>>;

std::vector<std::string> pieces(std::string_view text, std::string_view separator) {
  std::vector<std::string> list;
  for (const auto piece : std::views::split(text, separator)) list.emplace_back(piece.begin(), piece.end());
  return list;
}

/// A row can use only earlier rows, so there is no cycle.
Layers layers_in_manual() {
  std::string text = read_text(source_folder() / "docs/development.md");
  std::erase(text, '`');
  text.erase(0, text.find("| Folder | Uses |"));
  Layers layers;
  for (const std::string& line : pieces(text, "\n") | std::views::drop(2)) {
    if (line.empty()) break;
    const std::vector<std::string> cells = pieces(line.substr(2), " |");
    std::set<std::string> allowed{cells.at(0)};
    for (const std::string& used : pieces(cells.at(1), ",")) {
      const std::set<std::string>& inherited = layers.at(used.substr(1));
      allowed.insert(inherited.begin(), inherited.end());
    }
    layers[cells[0]] = allowed;
  }
  return layers;
}

/// The innermost one, or nothing.
std::string layer_of(const Layers& layers, std::string_view path) {
  std::string found;
  for (const auto& [folder, allowed] : layers) {
    if (path.starts_with(folder)) found = folder;
  }
  return found;
}

bool may_include(const Layers& layers, const std::string& source, const std::string& header) {
  if (header.contains("..")) return false;
  // The plain path is a witness against the vector code.
  if (source.starts_with("oracle/plain/") && (header.starts_with("kernels/") || header.starts_with("oracle/vector/"))) {
    return false;
  }
  const std::string used = layer_of(layers, header.starts_with("tosafuzz/") ? "include/" : header);
  return layers.at(layer_of(layers, source)).contains(used);
}

TEST(Layering, EveryLibraryHasARow) {
  const Layers layers = layers_in_manual();
  for (const fs::path& folder : folders_in(source_folder())) {
    if (!fs::exists(folder / "CMakeLists.txt")) continue;
    EXPECT_TRUE(layers.contains(folder.filename().string() + "/")) << folder;
  }
}

TEST(Layering, NoIncludeGoesAgainstTheTable) {
  constexpr std::string_view kInclude = "#include \"";
  const Layers layers = layers_in_manual();
  int checked = 0;
  for (const auto& [folder, allowed] : layers) {
    for (const fs::path& file : fs::recursive_directory_iterator(source_folder() / folder)) {
      const std::string source = file.lexically_relative(source_folder());
      if ((file.extension() != ".h" && file.extension() != ".cpp") || source.contains("/tests/")) continue;
      for (const std::string& line : pieces(read_text(file), "\n")) {
        if (!line.starts_with(kInclude)) continue;
        const std::string header = pieces(line, "\"").at(1);
        if (!header.contains('/')) continue;  // The build writes it.
        EXPECT_TRUE(may_include(layers, source, header)) << source << " includes " << header;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 1000);
}

TEST(Layering, RefusesWhatTheDesignForbids) {
  const Layers layers = layers_in_manual();
  EXPECT_TRUE(may_include(layers, "compiler/a.cpp", "npu_sim/isa/npu.h"));
  EXPECT_FALSE(may_include(layers, "compiler/a.cpp", "npu_sim/simulator.h"));
  EXPECT_FALSE(may_include(layers, "npu_sim/isa/a.cpp", "npu_sim/memory.h"));
  EXPECT_FALSE(may_include(layers, "npu_sim/a.cpp", "oracle/arithmetic.h"));
  EXPECT_FALSE(may_include(layers, "npu_sim/a.cpp", "tosa/window.h"));
  EXPECT_FALSE(may_include(layers, "oracle/a.cpp", "npu_sim/isa/npu.h"));
  EXPECT_FALSE(may_include(layers, "oracle/plain/a.cpp", "kernels/lanes.h"));
  EXPECT_FALSE(may_include(layers, "tosa/a.cpp", "tosa/../oracle/oracle.h"));
}

}  // namespace
}  // namespace tosafuzz::test
