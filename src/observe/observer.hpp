#pragma once

#include "base/function.hpp"
#include "observe/result.hpp"
#include "platform/machine.hpp"
#include "transport/observer.hpp"

namespace mpiemu::observe {

// What a rank is in. A null function stands for compute or sleep.
struct Call {
  const ApiFunction* function = nullptr;
  Address site = 0;  // where the program made it, in a run with a report and fibers

  friend auto operator<=>(const Call&, const Call&) = default;
};

// Listens to a run, and never changes it. A rank's times may be ahead of another's.
class Observer : public transport::Observer {
 public:
  virtual ~Observer() = default;

  // Saying no spares the run the hooks of transport::Observer.
  virtual bool follows_messages() const { return true; }

  // Amid hundreds of calls without a wait, a local one may be told before its time.
  virtual void entered(int /*rank*/, const Call& /*call*/, Time /*now*/) {}
  // Together these cover a rank's time. Like calls that follow each other at once are one.
  virtual void spent(int /*rank*/, const Call& /*call*/, Time /*start*/, Time /*end*/) {}
  // The program's traffic: its messages, and NCCL's transfers.
  virtual void sent(int /*source*/, int /*destination*/, Bytes /*bytes*/) {}
  // The rank has called MPI_Finalize, or has ended.
  virtual void finished(int /*rank*/, Time /*now*/) {}
  // The run is over, perhaps by a failure. It may add to the result's notes.
  virtual void report(Result& /*result*/) {}
};

// A static object of this type adds an observer to every run. The machine outlives it.
struct RegisterObserver {
  using Make = std::unique_ptr<Observer> (*)(const platform::Machine& machine);
  explicit RegisterObserver(Make make);
};

template <typename Derived>
std::unique_ptr<Observer> make_observer(const platform::Machine& machine) {
  return std::make_unique<Derived>(machine);
}

}  // namespace mpiemu::observe
