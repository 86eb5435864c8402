#include "tosa/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/c_array.h"
#include "formats/encoding.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "formats/zip.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"
#include "tosa/open_shapes.h"
#include "tosa/size.h"

namespace tosafuzz::tosa {
namespace {

bool needs_quantising(NumberType given, const InputForm& form) {
  return given.kind == 'f' && given.size > 1 && !info(form.type.dtype).is_float && form.quantization.scales.size() == 1;
}

formats::Array quantised(const formats::Array& array, const InputForm& form) {
  const DTypeInfo& type = info(form.type.dtype);
  const bool is_unsigned = form.sign == Sign::kUnsigned;
  const auto least = static_cast<double>(is_unsigned ? 0 : type.min);
  const auto most = static_cast<double>(is_unsigned ? type.max - type.min : type.max);
  const auto zero_point =
      static_cast<double>(form.quantization.zero_points.empty() ? 0 : form.quantization.zero_points[0]);
  formats::Array result{{is_unsigned ? 'u' : 'i', type.storage.size}, array.shape};
  result.data.reserve(array.data.size() / array.type.size * result.type.size);
  for (size_t at = 0; at < array.data.size(); at += array.type.size) {
    const float number = array.type.size == 4 ? load<float>(&array.data[at])
                         : array.type.size == 8
                             ? static_cast<float>(load<double>(&array.data[at]))
                             : static_cast<float>(to_number(DType::kFp16, load<int16_t>(&array.data[at])));
    const float steps = std::round(number / form.quantization.scales[0]);
    if (std::isnan(steps)) {
      fail(ErrorKind::kBadInput, "element {} is NaN, which cannot be quantised", at / array.type.size);
    }
    append_le(result.data, static_cast<int64_t>(std::clamp(steps + zero_point, least, most)), result.type.size);
  }
  return result;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

bool fits_exactly(std::span<const int64_t> shape, const InputForm& form) {
  return std::ranges::equal(shape, form.type.shape,
                            [](int64_t own, int64_t wanted) { return own == wanted || wanted == kOpen; });
}

bool is_single(const Shape& shape, const InputForm& form) {
  return fits_exactly(shape, form) || squeezed(shape) == squeezed(form.type.shape);
}

/// Whether the array holds several samples that differ from the type only in axes of size 1.
bool is_loose_stack(const Shape& shape, const InputForm& form) {
  return !shape.empty() && shape[0] > 1 && !is_single(shape, form) && is_single({shape.begin() + 1, shape.end()}, form);
}

bool is_stack(const Shape& shape, const InputForm& form) {
  return (!shape.empty() && shape[0] > 0 && fits_exactly(std::span(shape).subspan(1), form)) ||
         (form.takes_any_rank && is_loose_stack(shape, form));
}

/// A file, or one array of an .npz file.
struct ArrayFile {
  std::filesystem::path path;
  std::string member;

  std::string name() const {
    return member.empty() ? path.string() : path.string() + ":" + std::filesystem::path(member).stem().string();
  }
  formats::Stream open() const {
    return member.empty() ? formats::open_stream(path) : formats::ZipReader(path).open(member);
  }

  /// Nothing unless this is a .npy file that can be read twice.
  std::optional<formats::NpyHeader> header() const {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
    return attempt([&] { return std::optional(read_npy_header(open())); }).value_or(std::nullopt);
  }

  formats::Array read(const InputForm& form) const {
    Bytes file = member.empty() ? formats::read_file_or_array(path) : Bytes();
    return with_context(name(), [&] {
      return member.empty() ? parse_array(std::move(file), path.extension(), form.type, form.sign)
                            : formats::parse_npy(formats::ZipReader(path).read(member));
    });
  }
};

/// In the order of their names, with numbers in the order of their values.
void sort_by_name(std::vector<ArrayFile>& files) {
  std::ranges::sort(
      files, [](const ArrayFile& a, const ArrayFile& b) { return strverscmp(a.name().c_str(), b.name().c_str()) < 0; });
}

/// The one array of an .npz file that is meant, or all of them if each is a sample.
std::vector<ArrayFile> arrays_in(const std::filesystem::path& path, const std::string& wanted, const InputForm& form) {
  const formats::ZipReader archive = with_context(path.string(), [&] { return formats::ZipReader(path); });
  std::vector<ArrayFile> arrays;
  for (const std::string& name : archive.names()) {
    if (name == wanted + ".npy") return {{path, name}};
    arrays.push_back({path, name});
  }
  if (wanted.empty() && arrays.size() == 1) return arrays;
  std::vector<ArrayFile> fitting;
  size_t singles = 0;
  for (const ArrayFile& array : wanted.empty() ? arrays : std::vector<ArrayFile>()) {
    const auto header = attempt([&] { return read_npy_header(archive.open(array.member)); });
    if (header && is_stack(header->shape, form)) fitting.push_back(array);
    if (header && !is_stack(header->shape, form) && is_single(header->shape, form)) ++singles;
  }
  if (fitting.size() == 1) return fitting;
  // np.savez(file, *samples) names them arr_0, arr_1 and so on. Other names may just as well be those of several
  // inputs.
  const auto is_numbered = [](const ArrayFile& array) { return array.member.starts_with("arr_"); };
  if (singles > 0 && singles == arrays.size() && std::ranges::all_of(arrays, is_numbered)) return arrays;
  fail(ErrorKind::kBadInput, "{}: holds {} arrays, {}{}", path.string(), arrays.size(),
       wanted.empty() ? "but one is expected" : fmt::format("but none is called '{}'", wanted),
       arrays.empty() ? "" : fmt::format("; name one, as in {}", arrays.front().name()));
}

std::vector<ArrayFile> files_in(const std::filesystem::path& folder) {
  std::vector<ArrayFile> files;
  for (const std::filesystem::path& file : formats::files_below(folder)) {
    // File managers leave these in any folder.
    const auto is_litter = [](const std::filesystem::path& part) {
      return part.string().starts_with('.') || part == "Thumbs.db" || part == "desktop.ini" || part == "__MACOSX";
    };
    if (std::ranges::none_of(file, is_litter)) files.push_back({folder / file});
  }
  if (files.empty()) fail(ErrorKind::kBadInput, "{}: the folder holds no samples", folder.string());
  sort_by_name(files);
  return files;
}

std::vector<ArrayFile> arrays_at(const std::filesystem::path& path, const InputForm& form) {
  const std::string text = formats::to_lower(path.string());
  if (const size_t end = text.rfind(".npz:"); end != std::string::npos && !formats::path_exists(path)) {
    return arrays_in(path.string().substr(0, end + 4), path.string().substr(end + 5), form);
  }
  std::error_code error;
  return text.ends_with(".npz") && std::filesystem::is_regular_file(path, error) ? arrays_in(path, {}, form)
                                                                                 : std::vector{ArrayFile{path}};
}

Samples one_from_each(std::vector<ArrayFile> files, const InputForm& form) {
  const auto shared = std::make_shared<const std::vector<ArrayFile>>(std::move(files));
  const auto from = [shared, form](int64_t next) -> Samples::Reader {
    const ArrayFile& first = shared->front();
    // Opening an archive reads its whole list of members.
    const auto archive = first.member.empty() ? std::nullopt : std::optional(formats::ZipReader(first.path));
    return [shared, form, next, archive]() mutable {
      const ArrayFile& file = shared->at(next++);
      formats::Array array =
          archive ? with_context(file.name(), [&] { return formats::parse_npy(archive->read(file.member)); })
                  : file.read(form);
      return with_context(file.name(), [&] { return sample_of(std::move(array), form); });
    };
  };
  const std::optional<formats::NpyHeader> header = shared->front().header();
  return {std::ssize(*shared), from, {}, header && needs_quantising(header->type, form)};
}

/// `open` gives the elements of a stack with this header.
Samples samples_in_stack(const std::function<formats::Stream()>& open, const formats::NpyHeader& header,
                         const InputForm& form, const std::string& name) {
  const formats::Array empty{header.type, {header.shape.begin() + 1, header.shape.end()}};
  with_context(name, [&] { check_size({form.type.dtype, empty.shape}); });
  const auto from = [open, empty, form, name](int64_t next) -> Samples::Reader {
    const int64_t size = element_count(empty.shape) * empty.type.size;
    const formats::Stream stream = open();
    for (int64_t k = 0; k < next; ++k) with_context(name, [&] { stream.take(size); });
    return [stream, empty, size, form, name, next]() mutable {
      ++next;
      return with_context([&] { return fmt::format("{}: sample {}", name, next - 1); },
                          [&] { return sample_of({empty.type, empty.shape, stream.take(size)}, form); });
    };
  };
  return {header.shape.front(), from, {}, needs_quantising(header.type, form)};
}

Samples samples_in_file(const ArrayFile& file, const InputForm& form) {
  if (const auto header = file.header(); header && header->is_plain && is_stack(header->shape, form)) {
    const auto open = [file] {
      formats::Stream stream = file.open();
      read_npy_header(stream);
      return stream;
    };
    return samples_in_stack(open, *header, form, file.name());
  }
  formats::Array array = file.read(form);
  const bool is_quantised = needs_quantising(array.type, form);
  if (is_stack(array.shape, form)) {
    const auto open = [data = std::make_shared<const Bytes>(std::move(array.data))] {
      return formats::Stream{std::ssize(*data), [data, at = data->begin()](std::span<uint8_t> buffer) mutable {
                               at = std::ranges::copy_n(at, std::ssize(buffer), buffer.begin()).in;
                             }};
    };
    return samples_in_stack(open, {array.type, array.shape}, form, file.name());
  }
  if (is_loose_stack(array.shape, form) && std::ranges::count(form.type.shape, kOpen) == 0) {
    fail(ErrorKind::kBadInput, "{}: holds {}{}, but {} is expected, or {} for {} invocations", file.name(),
         name_of(array.type), format_list(array.shape), format_list(form.type.shape),
         format_list(stack_type(form.type, array.shape[0]).shape), array.shape[0]);
  }
  Samples single = samples_of(with_context(file.name(), [&] { return sample_of(std::move(array), form); }), false);
  single.is_quantised = is_quantised;
  return single;
}

}  // namespace

Tensor sample_of(formats::Array array, const InputForm& form) {
  return tensor_of(needs_quantising(array.type, form) ? quantised(array, form) : std::move(array), form.type,
                   form.sign);
}

Samples open_samples(const std::filesystem::path& path, const InputForm& form) {
  const bool is_folder = formats::is_folder(path);
  std::vector<ArrayFile> files = is_folder ? files_in(path) : arrays_at(path, form);
  Samples samples =
      is_folder || files.size() > 1 ? one_from_each(std::move(files), form) : samples_in_file(files.front(), form);
  samples.name = path.string();
  return samples;
}

std::vector<std::string> sample_files(const std::filesystem::path& path) {
  std::vector<std::string> names;
  for (const ArrayFile& file : formats::is_folder(path) ? files_in(path) : std::vector<ArrayFile>()) {
    names.push_back(file.name());
  }
  return names;
}

formats::Array read_array(const std::filesystem::path& path, const InputForm& form) {
  const std::vector<ArrayFile> files = arrays_at(path, form);
  if (files.size() > 1) {
    fail(ErrorKind::kBadInput, "{}: holds {} arrays, but one is expected", path.string(), files.size());
  }
  return files.front().read(form);
}

Samples samples_of(Tensor value, bool is_stack) {
  const auto count = is_stack ? std::optional(value.shape().front()) : std::nullopt;
  return {count,
          [value = std::move(value), is_stack](int64_t next) -> Samples::Reader {
            return [value, is_stack, next]() mutable {
              return is_stack ? invocation_of({&value, 1}, next++).front() : value;
            };
          },
          "the case"};
}

DataSet::DataSet(std::vector<Samples> inputs) : inputs_(std::move(inputs)) {
  const Samples* first = nullptr;
  for (const Samples& input : inputs_) {
    if (!input.count) continue;
    if (first == nullptr) std::tie(first, count_) = std::pair(&input, input.count);
    if (input.count == count_) continue;
    fail(ErrorKind::kBadInput, "{} has {} samples, but {} has {}", input.name, *input.count, first->name,
         count_.value_or(0));
  }
}

DataSet::Reader DataSet::from(int64_t first) const {
  std::vector<Samples::Reader> readers;
  readers.reserve(inputs_.size());
  for (const Samples& input : inputs_) readers.push_back(input.from(first));
  return [readers] {
    std::vector<Tensor> tensors;
    tensors.reserve(readers.size());
    for (const Samples::Reader& next : readers) tensors.push_back(next());
    return tensors;
  };
}

std::vector<Tensor> DataSet::stacks(int64_t first, int64_t count) const {
  const Reader next = from(first);
  if (count == 1) return next();
  Stacker stacker;
  for (int64_t k = 0; k < count; ++k) stacker.add(next());
  return stacker.stacks();
}

}  // namespace tosafuzz::tosa
