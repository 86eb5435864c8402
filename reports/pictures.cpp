#include "reports/pictures.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "tosa/floats.h"
#include "tosa/text.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;

constexpr size_t kLongestLabel = 80;
constexpr size_t kLongestGraphText = 4000;
constexpr int64_t kConstantElementsShown = 8;
constexpr int64_t kMostStretches = 64;
constexpr size_t kMostAxes = 8;
constexpr size_t kMostExamples = 6;

bool is_suspect(const tosa::Graph& graph, const tosa::Node& node, const triage::Location& location) {
  return !node.outputs.empty() &&
         std::ranges::count(location.suspects, graph.values[node.output()].name, &triage::OperatorName::result) > 0;
}

/// Chooses the operators to draw. They take at most two thirds of the boxes, which leaves room for the graph's inputs.
std::set<int> nodes_to_draw(const tosa::Graph& graph, const triage::Location& location) {
  constexpr size_t kMost = kMostBoxes * 2 / 3;
  const int count = static_cast<int>(graph.nodes.size());
  std::vector<int> queue;
  if (graph.nodes.size() <= kMost) {
    for (int i = 0; i < count; ++i) queue.push_back(i);
    return {queue.begin(), queue.end()};
  }
  const auto suspect =
      std::ranges::find_if(graph.nodes, [&](const tosa::Node& node) { return is_suspect(graph, node, location); });
  queue.push_back(std::min(static_cast<int>(suspect - graph.nodes.begin()), count - 1));
  const std::vector<int> producer = producers(graph);
  std::set<int> chosen;
  for (size_t next = 0; next < queue.size() && chosen.size() < kMost; ++next) {
    if (!chosen.insert(queue[next]).second) continue;
    for (const tosa::ValueId id : graph.nodes[queue[next]].inputs) {
      if (producer[id] >= 0) queue.push_back(producer[id]);
    }
  }
  return chosen;
}

/// A tensor's layout in two dimensions: its leading axes run down, and the others across.
struct Plane {
  int64_t height = 1;
  int64_t width = 1;
  /// The first axis that runs across. If it is 0, the elements run in row-major order and wrap at `width`.
  size_t split = 0;
};

Plane plane_for(const Shape& shape, int64_t size) {
  constexpr double kBestAspect = 3;
  constexpr double kWorstAspectRatio = 16;
  const auto misfit = [&](int64_t height) {
    return std::abs(std::log(static_cast<double>(size) / static_cast<double>(height * height) / kBestAspect));
  };
  Plane best;
  int64_t height = 1;
  for (size_t axis = 1; axis < shape.size(); ++axis) {
    height *= shape[axis - 1];
    if (height == 1 || height == size) continue;
    if (best.split == 0 || misfit(height) < misfit(best.height)) best = {height, size / height, axis};
  }
  const bool fits = best.height <= kMostMapRows && best.width <= kMostMapColumns;
  if (best.split > 0 && (fits || misfit(best.height) < std::log(kWorstAspectRatio))) return best;
  // A width that is a power of two lines up with the blocks in which hardware works.
  const auto even = std::bit_ceil(static_cast<uint64_t>(std::sqrt(static_cast<double>(size) * kBestAspect)));
  const int64_t width = std::min(size, std::max<int64_t>(32, static_cast<int64_t>(even)));
  return {divide_up(size, width), width, 0};
}

/// Whether two elements differ by 1. For the bits of two floats of one sign, that is one ulp.
bool is_one_step(int64_t a, int64_t b) { return std::max(a, b) - 1 == std::min(a, b); }

}  // namespace

std::string abridged(std::string_view text, size_t most) {
  std::string result;
  for (std::string_view rest = text.substr(0, most);;) {
    const size_t end = rest.find('\n');
    result += printable(rest.substr(0, end));
    if (end == std::string_view::npos) break;
    result += '\n';
    rest.remove_prefix(end + 1);
  }
  return text.size() > most ? result + "…" : result;
}

Json graph_picture(const tosa::Graph& graph, const triage::Location& location) {
  Json boxes = Json::array();
  std::map<tosa::ValueId, size_t> box_of;
  const auto add_box = [&](std::string_view title, std::span<const tosa::ValueId> results) -> Json& {
    Json box{{"title", title}, {"from", Json::array()}};
    for (const tosa::ValueId id : results) {
      box_of[id] = boxes.size();
      if (graph.is_output(id)) box["output"] = true;
      if (!location.tensor.empty() && graph.values[id].name == location.tensor) box["wrong"] = true;
    }
    if (!results.empty()) {
      box["name"] = abridged(graph.values[results.front()].name, kLongestLabel);
      box["type"] = abridged(to_string(graph.type(results.front())), kLongestLabel);
    }
    return boxes.emplace_back(std::move(box));
  };

  const std::set<int> drawn = nodes_to_draw(graph, location);
  std::set<tosa::ValueId> read(graph.outputs.begin(), graph.outputs.end());
  for (const int index : drawn) read.insert(graph.nodes[index].inputs.begin(), graph.nodes[index].inputs.end());
  for (const tosa::ValueId& id : graph.inputs) {
    if (read.contains(id) && boxes.size() + drawn.size() < kMostBoxes) add_box("input", {&id, 1});
  }
  for (const int index : drawn) {
    const tosa::Node& node = graph.nodes[index];
    std::set<size_t> from;
    for (const tosa::ValueId id : node.inputs) {
      if (const auto source = box_of.find(id); source != box_of.end()) from.insert(source->second);
    }
    Json& box = add_box(name_of(node.op), node.outputs);
    box["from"] = from;
    if (is_suspect(graph, node, location)) box["suspect"] = true;
  }
  return {{"boxes", std::move(boxes)},
          {"hidden", graph.nodes.size() - drawn.size()},
          {"text", abridged(print_graph(graph, kConstantElementsShown), kLongestGraphText)}};
}

Json difference_picture(const tosa::Tensor& expected, const tosa::Tensor& actual) {
  if (expected == actual) return nullptr;
  const Shape& shape = expected.shape();
  const Shape strides = strides_of(shape);
  const tosa::DType dtype = expected.dtype();
  const Plane plane = plane_for(shape, expected.size());
  const int64_t cell_height = divide_up(plane.height, kMostMapRows);
  const int64_t cell_width = divide_up(plane.width, kMostMapColumns);
  const int64_t rows = divide_up(plane.height, cell_height);
  const int64_t columns = divide_up(plane.width, cell_width);

  std::string cells(rows * columns, '.');
  for (int64_t column = 0; column < columns; ++column) {
    const int64_t first = (rows - 1) * cell_height * plane.width + column * cell_width;
    if (first >= expected.size()) cells[(rows - 1) * columns + column] = ' ';
  }
  struct Profile {
    size_t axis;
    int64_t step;
    std::vector<int64_t> counts;
  };
  std::vector<Profile> profiles;
  for (size_t axis = 0; axis < shape.size() && profiles.size() < kMostAxes; ++axis) {
    const int64_t step = divide_up(shape[axis], kMostStretches);
    if (shape[axis] > 1) profiles.push_back({axis, step, std::vector<int64_t>(divide_up(shape[axis], step))});
  }

  Json examples = Json::array();
  int64_t differing = 0;
  double largest = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const int64_t right = expected[i];
    const int64_t given = actual[i];
    if (right == given) continue;
    ++differing;
    // std::max ignores a NaN difference, since that is its second argument.
    largest = std::max(largest, std::abs(to_number(dtype, right) - to_number(dtype, given)));
    char& cell = cells[i / plane.width / cell_height * columns + i % plane.width / cell_width];
    cell = cell != '#' && is_one_step(right, given) ? '1' : '#';
    for (auto& [axis, step, counts] : profiles) ++counts[i / strides[axis] % shape[axis] / step];
    if (examples.size() == kMostExamples) continue;
    Shape position = strides;
    for (size_t axis = 0; axis < shape.size(); ++axis) position[axis] = i / strides[axis] % shape[axis];
    examples.push_back({format_list(position), format_element(dtype, right), format_element(dtype, given)});
  }

  Json axes = Json::array();
  for (const auto& [axis, step, counts] : profiles) {
    axes.push_back({{"axis", axis}, {"size", shape[axis]}, {"step", step}, {"counts", counts}});
  }
  return {{"type", to_string(expected.type())},
          {"is_float", info(dtype).is_float},
          {"elements", expected.size()},
          {"differing", differing},
          {"largest", fmt::format("{}", largest)},
          {"rank", shape.size()},
          {"split", plane.split},
          {"width", plane.width},
          {"rows", rows},
          {"columns", columns},
          {"cell", {cell_height, cell_width}},
          {"cells", cells},
          {"axes", std::move(axes)},
          {"examples", std::move(examples)}};
}

}  // namespace tosafuzz::reports
