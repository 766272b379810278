#include "mpi/entry.hpp"

#include <cstdio>
#include <cstdlib>

namespace mpiemu::mpi {

Entry::Entry(const rank::Function& function, const void* caller) {
  rank::Port* const port = rank::current_port();
  if (port == nullptr) {
    std::fprintf(stderr, "mpiemu: %s was called outside a rank; link the executable itself with mpicc or mpicxx\n",
                 function.name);
    std::exit(1);
  }
  port->enter(function, caller);
  // It is never destroyed: messages may still be read from it when the rank has ended.
  if (port->library_state == nullptr) port->library_state = new Rank(*port);
  rank_ = static_cast<Rank*>(port->library_state);
}

Entry::~Entry() { rank_->port.leave(); }

Rank& Entry::initialized() const {
  if (rank_->stage != Rank::Stage::running) {
    rank_->port.fail(
        1, rank_->stage == Rank::Stage::before_init ? "MPI_Init has not been called" : "MPI_Finalize has been called");
  }
  return *rank_;
}

int Entry::raise(const MpiError& error, MPI_Comm comm) const {
  const bool is_valid = comm == MPI_COMM_SELF || rank_->comms.has(comm);
  call_error_handler(*rank_, error.comm ? *error.comm : *rank_->comm(is_valid ? comm : MPI_COMM_WORLD), error.code,
                     error.message);
  return error.code;
}

void Entry::refuse() const {
  rank_->port.fail(1, "mpiemu does not provide this function");
  std::abort();  // GCC does not trust [[noreturn]] on a virtual function
}

void call_error_handler(Rank& self, const Comm& comm, int code, const std::string& message) {
  if (comm.errhandler == MPI_ERRORS_RETURN) return;
  if (comm.errhandler == MPI_ERRORS_ARE_FATAL || comm.errhandler == MPI_ERRORS_ABORT) {
    const std::string_view kind = error_class_text(code);
    self.port.fail(code, kind.empty() ? message : fmt::format("{} ({})", message, kind));
  }
  MPI_Comm handle = comm.handle;
  (*self.extras().errhandlers[comm.errhandler])(&handle, &code);
}

}  // namespace mpiemu::mpi
