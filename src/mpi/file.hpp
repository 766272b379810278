#pragma once

#include "mpi/operation.hpp"

namespace mpiemu::mpi {

// Which bytes of a file a rank sees. Positions count elementary items within them.
class View {
 public:
  // Throws MpiError if the types make no view.
  View(Bytes start, Type item, Type pattern, std::string name, const Representation& form);

  bool overlaps_itself() const;
  Bytes item_size() const { return item_size_; }
  // Where so many bytes from a position lie in the file.
  std::vector<port::Segment> runs(Count position, Bytes bytes) const;
  // The first position at or beyond a place in the file.
  Count position_at(Bytes offset) const;

  Bytes displacement;
  Type elementary;
  Type filetype;
  std::string representation_name;
  Representation representation;

 private:
  Bytes item_size_;  // this and the rest are as the file has them
  Bytes extent_;
  std::vector<port::Segment> pattern_;
  std::vector<Bytes> data_before_;  // for each run, and then all
};

// One rank's side of an open file. The data goes to the host's file at once, and the platform's storage takes the time.
// Members throw MpiError.
class File : public Labelled {
 public:
  enum class Direction : std::uint8_t { read, write };

  struct Transfer {
    Direction direction;
    const void* buffer;
    Count count;
    MPI_Datatype type;
  };

  // Both are collective.
  File(Rank& self, MPI_Comm parent, const std::string& path, int access_mode);
  void close();

  void synchronize() const;
  Bytes size() const;
  void resize(Bytes bytes) const;

  // How far a transfer moves a position.
  Count length_of(const Transfer& transfer) const;
  Operation at(Count where, const Transfer& transfer);
  // Each returns the shared position as it was.
  Count move_shared(Count distance) { return update_shared(distance, MPI_SUM); }
  Count set_shared(Count where) { return update_shared(where, MPI_REPLACE); }

  MPI_Comm comm = MPI_COMM_NULL;
  int mode;
  View view;
  Count position = 0;
  bool is_atomic = false;
  std::optional<Operation> split_collective;

 private:
  Count update_shared(Count value, MPI_Op op);
  Bytes move(Direction direction, std::byte* data, const std::vector<port::Segment>& runs) const;

  Rank* self_;
  std::string path_;
  int descriptor_ = -1;
  Count shared_position_ = 0;  // on rank 0
  MPI_Win shared_window_ = MPI_WIN_NULL;
};

// The error of MPI's that stands for an errno.
MpiError file_error(int cause, std::string_view action, const std::string& path);
// Without a prefix such as "ufs:", by which ROMIO is told the kind of file system.
std::string host_path(std::string_view name);

}  // namespace mpiemu::mpi
