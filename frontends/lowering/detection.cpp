// TFLite_Detection_PostProcess: it decodes boxes, and suppresses those that overlap a better one.

#include <cmath>

#include "formats/flexbuffer.h"
#include "formats/limits.h"
#include "frontends/lowering/site.h"
#include "tosa/floats.h"

namespace tosafuzz::frontends {
namespace {

/// Scores of -infinity mark the places that are left over. Both have the shape [groups, count].
struct Picks {
  ValueId positions;
  ValueId scores;
};

class Detector {
 public:
  explicit Detector(const Site& site) : s_(site), e_(site.e) {}

  Results run() {
    if (!s_.is_float()) s_.refuse("to " + name_of(s_.out().type));
    const Shape encodings = e_.shape(s_.x(0));
    const Shape scores = e_.shape(s_.x(1));
    const int64_t classes = count("num_classes");
    if (encodings.size() != 3 || scores.size() != 3 || encodings[0] != 1 || scores[0] != 1 || encodings[2] < 4 ||
        scores[1] != encodings[1] || scores[2] < classes || scores[2] > classes + 1 ||
        e_.size(s_.x(2)) != 4 * scores[1]) {
      fail(ErrorKind::kBadInput, "its boxes, scores and anchors do not fit each other and {} classes", classes);
    }
    if (count("max_classes_per_detection") != 1) s_.refuse("with several classes for one box");
    boxes_ = decoded(scores[1]);
    // The first class may be the background.
    const ValueId own =
        e_.slice_axis(e_.reshape(s_.dequantised(1), {scores[1], scores[2]}), 1, scores[2] - classes, classes);
    const int64_t most = count("max_detections");
    if (option("use_regular_nms", 0) == 0) {
      const Picks picks = suppressed(e_.reshape(e_.unary(Op::kReduceMax, own, {.axis = 1}), {1, scores[1]}), most);
      const ValueId best = e_.add(Op::kArgmax, {own}, DType::kInt32, {.axis = 1});
      return results(picks, e_.look_up(e_.reshape(best, {1, scores[1], 1}), picks.positions));
    }
    const int64_t each = std::min(count("detections_per_class", 100), most);
    const Picks apart = suppressed(e_.transpose(own, {1, 0}), each);
    const Picks best = greatest(e_.reshape(apart.scores, {1, classes * each}), most);
    return results({e_.look_up(e_.reshape(apart.positions, {1, classes * each, 1}), best.positions), best.scores},
                   e_.with_number(Op::kIntdiv, best.positions, static_cast<double>(each)));
  }

 private:
  double option(std::string_view key, std::optional<double> usual = {}) const {
    const std::optional<double> given = formats::flexbuffer_entry(s_.layer.custom_options, key);
    if (!given && !usual) fail(ErrorKind::kBadInput, "it lacks the option {}", key);
    return given.value_or(usual.value_or(0));
  }

  int64_t count(std::string_view key, std::optional<double> usual = {}) const {
    const double value = option(key, usual);
    if (std::isnan(value) || value < 1 || value > INT32_MAX) fail(ErrorKind::kBadInput, "its {} is {}", key, value);
    return static_cast<int64_t>(value);
  }

  /// The first or the last two of the four numbers of each box.
  ValueId pair_of(ValueId boxes, int64_t first) { return e_.slice_axis(boxes, 2, first, 2); }
  ValueId area_of(ValueId sizes) {
    return e_.binary(Op::kMul, e_.slice_axis(sizes, 2, 0, 1), e_.slice_axis(sizes, 2, 1, 1));
  }

  /// From centres and sizes, relative to the anchors, to corners of shape [1, N, 4].
  ValueId decoded(int64_t count) {
    const std::vector scales{option("y_scale"), option("x_scale"), option("h_scale"), option("w_scale")};
    const ValueId codes = e_.divide(e_.slice_axis(s_.dequantised(0), 2, 0, 4),
                                    e_.graph.add_constant(tosa::tensor_of_numbers({DType::kFp32, {4}}, scales)));
    const ValueId anchors = e_.reshape(s_.dequantised(2), {1, count, 4});
    const ValueId sizes = pair_of(anchors, 2);
    const ValueId offsets = e_.binary(Op::kMul, pair_of(codes, 0), sizes);
    const ValueId centres = e_.binary(Op::kAdd, offsets, pair_of(anchors, 0));
    const ValueId halves =
        e_.with_number(Op::kMul, e_.binary(Op::kMul, e_.unary(Op::kExp, pair_of(codes, 2)), sizes), 0.5);
    return e_.concat({e_.binary(Op::kSub, centres, halves), e_.binary(Op::kAdd, centres, halves)}, 2);
  }

  /// Picks the first of the greatest scores of each group, `count` times. `rivals` marks what else a pick rules out.
  Picks greatest(ValueId scores, int64_t count, const std::function<ValueId(ValueId)>& rivals = {}) {
    constexpr int64_t kOperatorsForAPick = 40;
    check_limit(formats::Limit::kOperators, count * kOperatorsForAPick, formats::kBeyondLimit, "its picks need more");
    const int64_t groups = e_.shape(scores)[0];
    const ValueId numbers = e_.count_up({1, e_.shape(scores)[1]});
    std::vector<ValueId> positions;
    std::vector<ValueId> values;
    for (int64_t k = 0; k < count; ++k) {
      positions.push_back(e_.reshape(e_.add(Op::kArgmax, {scores}, DType::kInt32, {.axis = 1}), {groups, 1}));
      values.push_back(e_.unary(Op::kReduceMax, scores, {.axis = 1}));
      ValueId gone = e_.binary(Op::kEqual, numbers, positions.back());
      if (rivals) gone = e_.binary(Op::kLogicalOr, gone, rivals(positions.back()));
      scores = e_.select(gone, e_.like(scores, -INFINITY), scores);
    }
    return {e_.concat(positions, 1), e_.concat(values, 1)};
  }

  Picks suppressed(ValueId scores, int64_t count) {
    const Shape shape = e_.shape(scores);
    const ValueId lows = pair_of(boxes_, 0);
    const ValueId highs = pair_of(boxes_, 2);
    const ValueId areas = area_of(e_.binary(Op::kSub, highs, lows));
    const auto overlapping = [&](ValueId positions) {
      const ValueId box = e_.reshape(e_.add(Op::kGather, {boxes_, e_.reshape(positions, {1, shape[0]})}, DType::kFp32),
                                     {shape[0], 1, 4});
      const ValueId low = pair_of(box, 0);
      const ValueId high = pair_of(box, 2);
      const ValueId start = e_.binary(Op::kMaximum, low, lows);
      const ValueId shared =
          area_of(e_.with_number(Op::kMaximum, e_.binary(Op::kSub, e_.binary(Op::kMinimum, high, highs), start), 0));
      const ValueId joint =
          e_.binary(Op::kSub, e_.binary(Op::kAdd, area_of(e_.binary(Op::kSub, high, low)), areas), shared);
      return e_.reshape(e_.with_number(Op::kGreater, e_.divide(shared, joint), option("nms_iou_threshold")), shape);
    };
    const ValueId counts = e_.with_number(Op::kGreaterEqual, scores, option("nms_score_threshold"));
    return greatest(e_.select(counts, scores, e_.like(scores, -INFINITY)), count, overlapping);
  }

  /// Boxes, classes, scores and their number. The places that are left over hold 0.
  Results results(const Picks& picks, ValueId classes) {
    const ValueId is_found = e_.with_number(Op::kGreater, picks.scores, -INFINITY);
    const auto if_found = [&](ValueId mask, ValueId value) { return e_.select(mask, value, e_.like(value, 0)); };
    const ValueId boxes = e_.add(Op::kGather, {boxes_, picks.positions}, DType::kFp32);
    const ValueId number = e_.unary(Op::kReduceSum, e_.cast(is_found, DType::kInt32), {.axis = 1});
    return {if_found(e_.reshape(is_found, {1, e_.size(is_found), 1}), boxes),
            if_found(is_found, e_.cast(classes, DType::kFp32)), if_found(is_found, picks.scores),
            e_.reshape(e_.cast(number, DType::kFp32), {1})};
  }

  const Site& s_;
  Emitter& e_;
  ValueId boxes_ = 0;
};

}  // namespace

Results lower_detection(const Site& s) { return Detector(s).run(); }

}  // namespace tosafuzz::frontends
