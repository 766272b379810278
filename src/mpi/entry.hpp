#pragma once

#include "mpi/rank.hpp"

namespace mpiemu::mpi {

// The scope of one call into the library.
class Entry {
 public:
  Entry(const rank::Function& function, const void* caller);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  Rank& rank() const { return *rank_; }
  // Ends the job unless the call lies between MPI_Init and MPI_Finalize.
  Rank& initialized() const;

  // Hands an error to a communicator's handler, and returns its code if that lets the program go on.
  int raise(const MpiError& error, MPI_Comm comm) const;
  [[noreturn]] void refuse() const;

 private:
  Rank* rank_;
};

void call_error_handler(Rank& self, const Comm& comm, int code, const std::string& message);

}  // namespace mpiemu::mpi
