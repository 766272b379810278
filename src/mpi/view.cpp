#include <algorithm>

#include "mpi/file.hpp"

namespace mpiemu::mpi {

View::View(Bytes start, Type item, Type pattern, std::string name, const Representation& form)
    : displacement(not_negative(start, "the displacement", MPI_ERR_ARG)),
      elementary(std::move(item)),
      filetype(std::move(pattern)),
      representation_name(std::move(name)),
      representation(form),
      item_size_(form.size_of(*elementary)) {
  if (item_size_ == 0 || filetype->size % elementary->size != 0)
    throw MpiError(MPI_ERR_IO, "the file type is not made of whole elementary types");
  // The whole pattern grows or shrinks with its items.
  const auto in_file = [&](Bytes bytes) {
    return item_size_ == elementary->size ? bytes : bytes * item_size_ / elementary->size;
  };
  extent_ = in_file(filetype->extent());
  data_before_.push_back(0);
  for (const port::Segment& run : filetype->runs(1, filetype->size)) {
    if (run.offset < (pattern_.empty() ? 0 : pattern_.back().offset) && item_size_ == elementary->size)
      throw MpiError(MPI_ERR_IO, "the file type's displacements are negative, or fall");
    pattern_.push_back({in_file(run.offset), in_file(run.size)});
    data_before_.push_back(data_before_.back() + pattern_.back().size);
  }
}

bool View::overlaps_itself() const {
  const auto overlap = [](const port::Segment& one, const port::Segment& next) {
    return one.offset + one.size > next.offset;
  };
  return std::ranges::adjacent_find(pattern_, overlap) != pattern_.end();
}

std::vector<port::Segment> View::runs(Count position, Bytes bytes) const {
  const Bytes each = data_before_.back();
  if (each == 0) return {};
  const Bytes first = position * item_size_;
  if (pattern_.size() == 1 && each == extent_) return {{displacement + pattern_[0].offset + first, bytes}};
  std::vector<port::Segment> found;
  for (Bytes at = first; at < first + bytes; at += found.back().size) {
    const std::size_t index = std::ranges::upper_bound(data_before_, at % each) - data_before_.begin() - 1;
    const Bytes inside = at % each - data_before_[index];
    found.push_back({displacement + at / each * extent_ + pattern_[index].offset + inside,
                     std::min(pattern_[index].size - inside, first + bytes - at)});
  }
  return found;
}

Count View::position_at(Bytes offset) const {
  Bytes data = 0;
  for (const port::Segment& run : pattern_) {
    const Bytes reach = offset - displacement - run.offset;
    if (reach > 0 && extent_ > 0) data += reach / extent_ * run.size + std::min(reach % extent_, run.size);
  }
  return (data + item_size_ - 1) / item_size_;
}

}  // namespace mpiemu::mpi
