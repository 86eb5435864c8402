#pragma once

#include <vector>

#include "kernels/image.h"
#include "oracle/geometry.h"

// Operands as the kernels take them: without zero points, and with their padding written out.
namespace tosafuzz::oracle::vector {

/// The greatest magnitude that any value of the type has once the zero point is taken off.
int64_t magnitude_bound(DType dtype, int64_t zero_point);

/// The elements of an 8- or 16-bit tensor less its zero point, and then kernels::kImageSlack more.
std::vector<int16_t> centred(const Tensor& tensor, int64_t zero_point);

/// Where the input of a convolution or a pool lies in its image, and where the windows do.
class ImageLayout {
 public:
  /// False if the image would be mostly padding, or too large. It has `depth` channels.
  static bool is_worthwhile(const Call& call, int64_t depth);
  ImageLayout(const Call& call, int64_t depth);

  /// Makes one tap of each row of the kernel, if its positions are neighbours. The order of the elements stays.
  void join_taps();
  /// Makes one window of several neighbours in a row, if that fills the vectors better. Returns how many.
  int64_t join_windows();

  /// Holds each element of `input` plus `offset`, and `padding` elsewhere. `Element` is int16_t or uint8_t.
  template <class Element>
  Tensor image(const Tensor& input, int offset, Element padding) const;

  template <class Element>
  kernels::WindowsOf<Element> windows(const Tensor& image) const {
    return {image.data<Element>(), origins_, taps_, depth_};
  }

  int64_t taps() const { return std::ssize(taps_); }
  int64_t depth() const { return depth_; }

 private:
  int64_t depth_;
  int64_t size_;
  int64_t row_of_taps_;           // How many neighbouring taps are next to each other in the image.
  int64_t row_of_windows_;        // The same for windows.
  std::vector<int64_t> runs_{0};  // Where each run of input elements that stay together begins.
  std::vector<int64_t> origins_{0};
  std::vector<int64_t> taps_{0};
};

}  // namespace tosafuzz::oracle::vector
