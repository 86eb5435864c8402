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
  static bool is_worthwhile(const Call& call, int64_t depth, int element_size = 2);
  ImageLayout(const Call& call, int64_t depth);

  /// Makes one tap of each row of the kernel, if its positions are neighbours. The order of the elements stays.
  void join_taps();
  /// Makes one window of several neighbours in a row, if that fills the vectors better. Returns how many.
  int64_t join_windows();

  /// Holds each element of `input` plus `offset`, and `padding` elsewhere. `Element` is int16_t, or int8_t with no
  /// offset.
  template <class Element>
  Tensor image(const Tensor& input, int offset, Element padding) const;

  /// The image has this many elements, with the kernels' slack.
  int64_t size() const { return size_ + kernels::kImageSlack; }
  /// Calls copy(first, count, at) to put the input's elements into the image, and pad(at, count) for all the rest.
  template <class Copy, class Pad>
  void for_each_run(int64_t input_size, const Copy& copy, const Pad& pad) const {
    const int64_t run_size = input_size / std::ssize(runs_);
    int64_t filled = 0;
    for (int64_t i = 0; i < std::ssize(runs_); ++i) {
      pad(filled, runs_[i] - filled);
      copy(i * run_size, run_size, runs_[i]);
      filled = runs_[i] + run_size;
    }
    pad(filled, size() - filled);
  }

  template <class Element>
  kernels::WindowsOf<Element> windows(const Element* image) const {
    return {image, origins_, taps_, depth_};
  }
  template <class Element>
  kernels::WindowsOf<Element> windows(const Tensor& image) const {
    return windows(image.data<Element>());
  }

  int64_t taps() const { return std::ssize(taps_); }
  int64_t depth() const { return depth_; }
  int64_t window_count() const { return std::ssize(origins_); }
  /// Otherwise the image has the elements of the input in their own places.
  bool is_padded() const { return is_padded_; }

 private:
  int64_t depth_;
  int64_t size_;
  bool is_padded_;
  int64_t row_of_taps_;           // How many neighbouring taps are next to each other in the image.
  int64_t row_of_windows_;        // The same for windows.
  std::vector<int64_t> runs_{0};  // Where each run of input elements that stay together begins.
  std::vector<int64_t> origins_{0};
  std::vector<int64_t> taps_{0};
};

}  // namespace tosafuzz::oracle::vector
