#pragma once

#include "kernels/image.h"

// Exact sums over windows of a 16-bit image. For weights that are used more than once, see filter.h.
namespace tosafuzz::kernels {

/// sums[w][c] = start[c] + the sum over t and d of element(w, t, d) * weights[c][t][d], for each c in `start`.
/// The 32-bit form wraps, so the caller must know that every result fits.
void dot_products(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums);
/// No product's magnitude may exceed `max_product`, which must be below 2^30.
void dot_products(const Windows& windows, const int16_t* weights, int64_t max_product, std::span<const int64_t> start,
                  int64_t* sums);

/// sums[w][d] = start[d] + the sum over t of element(w, t, d) * weights[t][d]. The two forms are as above.
void depthwise(const Windows& windows, const int16_t* weights, std::span<const int32_t> start, int32_t* sums);
void depthwise(const Windows& windows, const int16_t* weights, int64_t max_product, std::span<const int64_t> start,
               int64_t* sums);

/// sums[w][d] = the sum over t of element(w, t, d), which must fit.
void window_sums(const Windows& windows, int32_t* sums);

/// maxima[w][d] = the greatest element(w, t, d).
void window_maxima(const Windows& windows, int32_t* maxima);

}  // namespace tosafuzz::kernels
