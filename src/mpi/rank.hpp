#pragma once

#include <map>

#include "mpi/datatype.hpp"
#include "mpi/handles.hpp"
#include "rank/port.hpp"

namespace mpiemu::mpi {

class Operation;

struct Keyval {
  MPI_Copy_function* copy;
  MPI_Delete_function* remove;
  void* state;
};

struct Attribute {
  int key;
  std::shared_ptr<Keyval> keyval;
  void* value;
};
using Attributes = std::vector<Attribute>;  // oldest first

struct Grid {
  std::vector<int> dimensions;
  std::vector<int> periods;
};

struct Comm : rank::Communicator {
  Comm(rank::Port& owner, rank::Communicator made, MPI_Errhandler handler)
      : Communicator(std::move(made)), port(&owner), errhandler(handler) {}
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  ~Comm() { port->free(id); }

  int size() const { return group.size(); }

  rank::Port* port;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Errhandler errhandler;
  std::string name;
  std::optional<Grid> grid;
  Attributes attributes;
};

struct DerivedType {
  Type type;
  bool committed = false;
};

// What a rank has added to a datatype, which may be one that all ranks share.
struct TypeLabels {
  std::optional<std::string> name;
  Attributes attributes;
};

struct UserOp {
  MPI_User_function* function;
  bool commutative;
};

struct ClaimedMessage {
  std::shared_ptr<Comm> comm;
  rank::Status status;
};

using Info = std::vector<std::pair<std::string, std::string>>;

// What few programs use, and so what a rank gets only when it needs it.
struct Extras {
  Handles<MPI_Comm_errhandler_function*, errhandler_handle> errhandlers;
  Handles<UserOp, op_handle> operations;
  Handles<Info, info_handle> infos;
  Handles<Keyval, keyval_handle> keyvals;
  Handles<ClaimedMessage, message_handle> messages;
  std::map<MPI_Datatype, TypeLabels> type_labels;
  std::map<int, std::pair<int, std::string>> added_errors;  // the class and the text of each code
  int last_error_code = MPI_ERR_LASTCODE;

  void* attached_buffer = nullptr;
  int attached_size = 0;
};

// The MPI library's state in one rank.
class Rank {
 public:
  enum class Stage : std::uint8_t { before_init, running, finalized };

  explicit Rank(rank::Port& its_port);

  // Each throws MpiError for a handle that is not valid.
  const std::shared_ptr<Comm>& comm(MPI_Comm handle) {
    if (handle == MPI_COMM_WORLD) return world_;
    return handle == MPI_COMM_SELF ? self() : comms[handle];
  }
  const Type& type(MPI_Datatype handle) const;
  const Type& committed_type(MPI_Datatype handle) const;
  const rank::Group& group(MPI_Group handle) const;

  // MPI_COMM_NULL for nothing. It inherits the parent's error handler.
  MPI_Comm add_comm(std::optional<rank::Communicator> made, const Comm& parent);
  MPI_Group add_group(const rank::Group& members);
  MPI_Datatype add_type(Datatype made, Datatype::Recipe recipe);

  Extras& extras() {
    if (!extras_) extras_ = std::make_unique<Extras>();
    return *extras_;
  }

  rank::Port& port;
  Stage stage = Stage::before_init;
  int thread_level = MPI_THREAD_SINGLE;
  Handles<Comm, comm_handle> comms;
  Handles<rank::Group, group_handle> groups;
  Handles<DerivedType, datatype_handle> types;
  Handles<Operation, request_handle> requests;
  std::vector<std::shared_ptr<Operation>> orphans;  // under way, but without a handle
  std::vector<rank::RequestId> awaited;             // kept for its memory

 private:
  const std::shared_ptr<Comm>& self();

  std::shared_ptr<Comm> world_;
  std::shared_ptr<Comm> self_;
  std::unique_ptr<Extras> extras_;
};

// What the keys' callbacks make of an object's attributes when it is duplicated or freed.
Attributes copy_attributes(const Attributes& attributes, int object);
void delete_attributes(Attributes& attributes, int object);

}  // namespace mpiemu::mpi
