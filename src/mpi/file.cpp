#include "mpi/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "mpi/api.h"

namespace mpiemu::mpi {
namespace {

int flags_for(int mode) {
  const auto has = [mode](int bits) { return (mode & bits) != 0; };
  if (std::popcount<unsigned>(mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR)) != 1 ||
      (has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL)) ||
      (has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL))) {
    throw MpiError(MPI_ERR_AMODE, "the access mode {} contradicts itself", mode);
  }
  return O_CLOEXEC | (has(MPI_MODE_RDONLY) ? O_RDONLY : (has(MPI_MODE_WRONLY) ? O_WRONLY : O_RDWR)) |
         (has(MPI_MODE_CREATE) ? O_CREAT : 0) | (has(MPI_MODE_EXCL) ? O_EXCL : 0);
}

Operation using_storage(Bytes bytes, Bytes reported = 0) { return use_service(port::UseStorage{bytes}, reported); }

}  // namespace

MpiError file_error(int cause, std::string_view action, const std::string& path) {
  static const std::map<int, int> classes = {{ENOENT, MPI_ERR_NO_SUCH_FILE}, {EEXIST, MPI_ERR_FILE_EXISTS},
                                             {EACCES, MPI_ERR_ACCESS},       {EPERM, MPI_ERR_ACCESS},
                                             {EROFS, MPI_ERR_READ_ONLY},     {ENOSPC, MPI_ERR_NO_SPACE},
                                             {EDQUOT, MPI_ERR_QUOTA},        {EISDIR, MPI_ERR_BAD_FILE},
                                             {ENOTDIR, MPI_ERR_BAD_FILE},    {ENAMETOOLONG, MPI_ERR_BAD_FILE}};
  return {classes.contains(cause) ? classes.at(cause) : MPI_ERR_IO, "cannot {} {}: {}", action, path,
          std::strerror(cause)};
}

std::string host_path(std::string_view name) {
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::string(name);
}

// Rank 0 creates the file before the others open it.
File::File(Rank& self, MPI_Comm parent, const std::string& path, int access_mode)
    : mode(access_mode), view(0, self.type(MPI_BYTE), self.type(MPI_BYTE), "native", {}), self_(&self), path_(path) {
  const Comm& ranks = self.intra_comm(parent);
  const int flags = flags_for(mode);
  int cause = 0;
  for (const bool is_first_turn : {true, false}) {
    if (cause == 0 && is_first_turn == (ranks.rank == 0)) {
      descriptor_ = open(path.c_str(), is_first_turn ? flags : flags & ~O_EXCL, 0666);
      cause = descriptor_ < 0 ? errno : 0;
      perform(self, using_storage(0));
    }
    perform(self, api::Allreduce(self, MPI_IN_PLACE, &cause, 1, MPI_INT, MPI_MAX, parent));
  }
  if (cause != 0 && descriptor_ >= 0) ::close(descriptor_);
  if (cause != 0) throw file_error(cause, "open", path);
  if ((mode & MPI_MODE_APPEND) != 0) position = shared_position_ = size();
  comm = self.add_comm(self.port.make(port::Duplicate{ranks.id}), {});
  api::Win_create(self, &shared_position_, sizeof shared_position_, 1, MPI_INFO_NULL, comm, &shared_window_);
  api::Win_lock_all(self, MPI_MODE_NOCHECK, shared_window_);
}

void File::close() {
  const int cause = ::close(descriptor_) == 0 ? 0 : errno;
  api::Win_unlock_all(*self_, shared_window_);
  api::Win_free(*self_, &shared_window_);
  if ((mode & MPI_MODE_DELETE_ON_CLOSE) != 0) {
    if (self_->comm(comm)->rank == 0) unlink(path_.c_str());
    synchronize();
  }
  self_->comms.take(comm);
  if (cause != 0) throw file_error(cause, "close", path_);
}

void File::synchronize() const { perform(*self_, api::Barrier(*self_, comm)); }

Bytes File::size() const {
  struct stat facts{};
  if (fstat(descriptor_, &facts) != 0) throw file_error(errno, "examine", path_);
  return facts.st_size;
}

void File::resize(Bytes bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) throw file_error(errno, "resize", path_);
  perform(*self_, using_storage(0));
}

Count File::length_of(const Transfer& transfer) const {
  const Items items(*self_, transfer.buffer, transfer.count, transfer.type);
  const Bytes bytes = items.count * view.representation.size_of(**items.type);
  if (bytes % view.item_size() != 0)
    throw MpiError(MPI_ERR_IO, "{} bytes are not a whole number of elementary types", bytes);
  return bytes / view.item_size();
}

// Returns how many bytes it moved, which are fewer at the end of the file.
Bytes File::move(Direction direction, std::byte* data, const std::vector<port::Segment>& runs) const {
  const bool reads = direction == Direction::read;
  Bytes moved = 0;
  for (auto [offset, left] : runs) {
    while (left > 0) {
      const Bytes step = TEMP_FAILURE_RETRY(reads ? pread(descriptor_, data + moved, left, offset)
                                                  : pwrite(descriptor_, data + moved, left, offset));
      if (step < 0) throw file_error(errno, reads ? "read" : "write", path_);
      if (step == 0) return moved;
      moved += step;
      offset += step;
      left -= step;
    }
  }
  return moved;
}

Operation File::at(Count where, const Transfer& transfer) {
  const bool reads = transfer.direction == Direction::read;
  if ((mode & (reads ? MPI_MODE_WRONLY : MPI_MODE_RDONLY)) != 0) {
    throw MpiError(reads ? MPI_ERR_ACCESS : MPI_ERR_READ_ONLY, "{} was not opened for {}", path_,
                   reads ? "reading" : "writing");
  }
  const Bytes bytes = length_of(transfer) * view.item_size();
  if (bytes == 0) return {};
  const Items items(*self_, transfer.buffer, transfer.count, transfer.type);
  const Datatype& type = **items.type;
  const Representation& form = view.representation;
  const bool is_native = !form.is_external32 && form.extent == nullptr;
  const bool is_direct = is_native && items.is_contiguous();
  Staging staging;
  std::byte* const data = is_direct ? items.first_byte() : staging.allocate(bytes);
  if (!reads && !is_direct) form.write(transfer.buffer, items.count, type, transfer.type, data);
  const Bytes moved = move(transfer.direction, data, view.runs(not_negative(where, "the offset", MPI_ERR_ARG), bytes));
  const Count whole_items = moved / (bytes / items.count);
  void* const buffer = const_cast<void*>(transfer.buffer);
  if (reads && !is_native) form.read(data, buffer, whole_items, type, transfer.type);
  if (reads && is_native && !is_direct) type.unpack(data, moved, buffer, items.count);
  return using_storage(moved, is_native ? moved : whole_items * type.size);
}

Count File::update_shared(Count value, MPI_Op op) {
  Count before = 0;
  api::Fetch_and_op(*self_, &value, &before, MPI_COUNT, 0, 0, op, shared_window_);
  api::Win_flush(*self_, 0, shared_window_);
  return before;
}

}  // namespace mpiemu::mpi
