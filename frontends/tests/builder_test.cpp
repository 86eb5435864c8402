// Random networks from the builder, against a direct evaluation of their layers.

#include "frontends/lowering.h"

#include <cmath>
#include <numeric>
#include <set>

#include "formats/noise.h"
#include "frontends/tflite.h"
#include "oracle/oracle.h"
#include "testing/testing.h"
#include "tosa/floats.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::test {
namespace {

using frontends::kAbsent;
using frontends::LayerBuilder;
using frontends::Options;
using frontends::TensorId;
using Place = std::array<int64_t, 4>;  // Batch, row, column, channel.

/// Numbers, in whichever layout the network has.
struct Image {
  Image(const Place& extent, bool is_nchw) : size(extent), channels_first(is_nchw), numbers(element_count(extent)) {}

  Shape ordered(const Place& p) const {
    return channels_first ? Shape{p[0], p[3], p[1], p[2]} : Shape(p.begin(), p.end());
  }
  Shape shape() const { return ordered(size); }
  bool has(const Place& p) const { return p[1] >= 0 && p[1] < size[1] && p[2] >= 0 && p[2] < size[2]; }
  double& operator[](const Place& p) {
    const Shape strides = strides_of(shape());
    const Shape position = ordered(p);
    return numbers[std::inner_product(strides.begin(), strides.end(), position.begin(), int64_t{0})];
  }
  void for_each(const std::function<void(const Place&)>& visit) const {
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      visit({i / size[3] / size[2] / size[1], i / size[3] / size[2] % size[1], i / size[3] % size[2], i % size[3]});
    }
  }

  Place size;
  bool channels_first;
  std::vector<double> numbers;
};

/// Makes each layer twice. All numbers are whole or, for floats, dyadic, and every scale is 1, so both sides are exact
/// but for an average's rounding.
class Twins {
 public:
  explicit Twins(uint64_t seed) : noise_(seed), is_float_(seed % 2 == 0), channels_first_(seed % 4 < 2) {
    input_ = drawn({between(1, 2), between(3, 7), between(3, 7), between(1, 3)}, 9);
    const TensorId id =
        builder_.input({"x", is_float_ ? frontends::kFloat32 : frontends::kInt8, input_.shape(), quantization()});
    images_.emplace(id, input_);
    for (int i = 0; i < 5; ++i) add_layer(std::next(images_.begin(), between(0, std::ssize(images_) - 1))->first);
  }

  void check() {
    for (const auto& [id, image] : images_) builder_.output(id);
    const tosa::Graph graph = tosa::deserialize(serialize(lower(builder_.network()).graph));
    const auto outputs = value_or_throw(oracle::run(graph, std::array{stored(input_, graph.inputs[0], graph)}));
    for (size_t i = 0; auto& [id, image] : images_) {
      ASSERT_EQ(outputs[i].shape(), image.shape()) << describe(builder_.network());
      std::vector<double> numbers = numbers_of(outputs[i++]);
      for (double& number : numbers) number -= static_cast<double>(builder_.tensor(id).zero_point());
      EXPECT_THAT(numbers, ::testing::Pointwise(::testing::DoubleNear(0.01), image.numbers))
          << describe(builder_.network());
    }
  }

 private:
  int32_t between(int64_t min, int64_t max) { return static_cast<int32_t>(min + noise_.below(max - min + 1)); }
  Quantization quantization() { return is_float_ ? Quantization() : Quantization{{1}, {between(-20, 20)}}; }

  Image drawn(const Place& size, int most) {
    Image image(size, channels_first_);
    for (double& number : image.numbers) number = between(-most, most);
    return image;
  }

  tosa::Tensor stored(Image image, tosa::ValueId id, const tosa::Graph& graph) const {
    for (double& number : image.numbers) number += static_cast<double>(builder_.tensor(0).zero_point());
    return tosa::tensor_of_numbers(graph.type(id), image.numbers);
  }

  TensorId constant(const Shape& shape, const std::vector<double>& numbers, formats::NumberType type) {
    return builder_.constant(
        is_float_ ? frontends::constant_of(shape, std::vector<float>(numbers.begin(), numbers.end()))
                  : frontends::constant_of(type, shape, Ints(numbers.begin(), numbers.end()), {{1}, {0}}));
  }

  void keep(TensorId id, Image image, bool is_rectified = false) {
    const auto zero = static_cast<double>(builder_.tensor(id).zero_point());
    for (double& number : image.numbers) {
      if (!is_float_) number = std::clamp(std::round(number + zero), -128.0, 127.0) - zero;
      if (is_rectified) number = std::max(number, 0.0);
    }
    images_.emplace(id, std::move(image));
  }

  void add_layer(TensorId id) {
    Image x = images_.at(id);
    const int kind = between(0, 7);
    if (kind == 0) {
      Image sum = x;
      for (double& number : sum.numbers) number *= 2;
      keep(builder_.addition(id, id, {}, {"same name", quantization()}), sum);
    } else if (kind == 1) {
      Image flat({1, 1, 1, std::ssize(x.numbers)}, channels_first_);
      flat.numbers = x.numbers;
      if (flat.numbers.size() < 40) keep(builder_.reshape(id, flat.shape(), "same name"), flat);
    } else if (kind == 2) {
      const Place start{0, between(0, x.size[1] - 1), between(0, x.size[2] - 1), 0};
      Image part({x.size[0], x.size[1] - start[1], x.size[2] - start[2], between(1, x.size[3])}, channels_first_);
      part.for_each([&](const Place& p) { part[p] = x[{p[0], p[1] + start[1], p[2] + start[2], p[3]}]; });
      keep(builder_.slice(id, x.ordered(start), part.shape()), part);
    } else {
      add_window(id, x, kind);
    }
  }

  /// 3 is a convolution, 4 a transposed one, 5 a maximum, and 6 and 7 are averages.
  void add_window(TensorId id, Image& x, int kind) {
    Options o{.padding = frontends::Padding::kExplicit,
              .stride_y = between(1, 2),
              .stride_x = between(1, 3),
              .kernel_y = between(1, 3),
              .kernel_x = between(1, 3),
              .channels_first = channels_first_,
              .counts_padding = kind == 7};
    o.activation = between(0, 3) == 0 ? frontends::Activation::kRelu : frontends::Activation::kNone;
    o.pads = {between(0, o.kernel_y - 1), between(0, o.kernel_y - 1), between(0, o.kernel_x - 1),
              between(0, o.kernel_x - 1)};
    const auto extent = [&](int64_t size, int64_t kernel, int64_t stride, int64_t pads) {
      return kind == 4 ? (size - 1) * stride + kernel - pads : (size + pads - kernel + stride) / stride;
    };
    const Place size{x.size[0], extent(x.size[1], o.kernel_y, o.stride_y, o.pads[0] + o.pads[1]),
                     extent(x.size[2], o.kernel_x, o.stride_x, o.pads[2] + o.pads[3]),
                     kind <= 4 ? between(1, 3) : x.size[3]};
    if (std::ranges::min(size) < 1 || element_count(size) > 400) return;
    Image y(size, channels_first_);
    const bool is_rectified = o.activation == frontends::Activation::kRelu;
    if (kind > 4) {
      y.for_each([&](const Place& p) { y[p] = pooled(x, p, o, kind == 5); });
      return keep(kind == 5 ? builder_.max_pool(id, o) : builder_.average_pool(id, o), y, is_rectified);
    }
    Image weights = drawn({size[3], o.kernel_y, o.kernel_x, x.size[3]}, 1);
    const bool has_bias = between(0, 1) == 0;
    const Image bias = drawn({1, 1, 1, size[3]}, has_bias ? 9 : 0);
    y.for_each([&](const Place& p) { y[p] = bias.numbers[p[3]]; });
    (kind == 3 ? y : x).for_each([&](const Place& p) {
      weights.for_each([&](const Place& w) {
        const Place other{p[0], p[1] * o.stride_y + w[1] - o.pads[0], p[2] * o.stride_x + w[2] - o.pads[2],
                          kind == 3 ? w[3] : w[0]};
        if (kind == 3 && w[0] == p[3] && x.has(other)) y[p] += x[other] * weights[w];
        if (kind == 4 && w[3] == p[3] && y.has(other)) y[other] += x[p] * weights[w];
      });
    });
    const TensorId w = constant(weights.shape(), weights.numbers, frontends::kInt8);
    const TensorId b = has_bias ? constant({size[3]}, bias.numbers, frontends::kInt32) : kAbsent;
    const LayerBuilder::Naming result{"same name", quantization()};
    keep(kind == 3 ? builder_.conv2d(id, w, b, o, result) : builder_.transpose_conv2d(id, w, b, o, result), y,
         is_rectified);
  }

  static double pooled(Image& x, const Place& p, const Options& o, bool takes_maximum) {
    std::vector<double> seen;
    for (int64_t i = 0; i < o.kernel_y * o.kernel_x; ++i) {
      const Place from{p[0], p[1] * o.stride_y + i / o.kernel_x - o.pads[0],
                       p[2] * o.stride_x + i % o.kernel_x - o.pads[2], p[3]};
      if (x.has(from) || o.counts_padding) seen.push_back(x.has(from) ? x[from] : 0);
    }
    return takes_maximum ? std::ranges::max(seen)
                         : std::reduce(seen.begin(), seen.end()) / static_cast<double>(seen.size());
  }

  formats::Noise noise_;
  bool is_float_;
  bool channels_first_;
  LayerBuilder builder_;
  Image input_{{1, 1, 1, 1}, false};
  std::map<TensorId, Image> images_;
};

TEST(LayerBuilder, RandomNetworksGiveWhatTheirLayersDo) {
  for (uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) Twins(seed).check();
}

TEST(LayerBuilder, ATensorThatFeedsSeveralLayersIsStoredOnce) {
  LayerBuilder builder;
  const TensorId x = builder.input({"x", frontends::kFloat32, {1, 2, 2, 1}});
  const TensorId weights = builder.constant(frontends::constant_of({3, 1, 1, 1}, std::array{1.F, 2.F, 3.F}));
  const TensorId first = builder.conv2d(x, weights, kAbsent, {}, {"x"});
  builder.output(builder.addition(first, builder.conv2d(x, weights, kAbsent, {}, {"x"})));
  const tosa::Graph graph = lower(builder.network()).graph;
  ASSERT_EQ(graph.nodes.size(), 3);
  EXPECT_EQ(graph.nodes[0].inputs[0], graph.nodes[1].inputs[0]);
  EXPECT_EQ(graph.nodes[0].inputs[1], graph.nodes[1].inputs[1]);
  EXPECT_THAT(graph.constant(graph.nodes[0].inputs[2]).values(), ElementsAre(0, 0, 0));
  const std::vector<std::string> names = stored_names(graph);
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(LayerBuilder, ALayerThatMakesNoSenseIsNotAdded) {
  LayerBuilder builder;
  const TensorId x = builder.input({"x", frontends::kFloat32, {1, 2, 2, 1}});
  EXPECT_FAILS(kBadInput, "its window does not fit [1,2,2,1]", builder.max_pool(x, {.kernel_y = 3}));
  EXPECT_FAILS(kBadInput, "differ in size", builder.reshape(x, {3}));
  EXPECT_FAILS(kBadInput, "lacks tensor 99", builder.addition(x, 99));
  EXPECT_THAT(builder.network().layers, IsEmpty());
  builder.output(builder.max_pool(x, {.channels_first = true}));
  EXPECT_FAILS(kUnsupported, "NCHW", write_tflite(builder.network()));
}

}  // namespace
}  // namespace tosafuzz::test
