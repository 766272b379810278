#include <algorithm>

#include "mpi/operation.hpp"

namespace mpiemu::mpi {
namespace {

class Together final : public Activity {
 public:
  explicit Together(std::vector<Operation> parts) : parts_(std::move(parts)) {}

  void start(Rank& self) override {
    for (Operation& part : parts_) part.start(self, false);
  }
  void add_pending(const Rank& self, std::vector<port::RequestId>& requests) const override {
    for (const Operation& part : parts_) part.add_pending(self, requests);
  }
  bool is_complete(const Rank& self) const override {
    return std::ranges::all_of(parts_, [&](const Operation& part) { return part.is_complete(self); });
  }
  void conclude(Rank& self, MPI_Status* status) override {
    for (Operation& part : parts_) part.conclude(self, std::exchange(status, MPI_STATUS_IGNORE));
  }
  void finish(Rank& self, MPI_Status* status) override {
    conclude(self, status);
    for (const Operation& part : parts_) part.require_success();
  }
  void cancel(Rank& self) override {
    for (Operation& part : parts_) part.cancel(self);
  }

 private:
  std::vector<Operation> parts_;
};

}  // namespace

Operation together(std::vector<Operation> parts) { return {nullptr, std::make_shared<Together>(std::move(parts))}; }

}  // namespace mpiemu::mpi
