#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "colls/algorithm.hpp"

namespace mpiemu::selectors {

// One of MPI's collective calls. A persistent call counts as non-blocking.
struct Function {
  static constexpr std::size_t total = 2 * collective_names.size();

  Collective collective = Collective::barrier;
  bool blocking = true;

  friend bool operator==(Function, Function) = default;
  static Function of(const colls::Call& call) { return {call.arguments.collective, call.arguments.blocking}; }
  // "allreduce" or "iallreduce", in either case and perhaps after "MPI_". Throws Error.
  static Function named(std::string name);
  std::string name() const { return (blocking ? "" : "i") + std::string(name_of(collective)); }
  std::size_t index() const { return 2 * static_cast<std::size_t>(collective) + (blocking ? 0 : 1); }
  static Function with_index(std::size_t index) { return {static_cast<Collective>(index / 2), index % 2 == 0}; }
};

struct Decision {
  const colls::Algorithm* algorithm = nullptr;
  colls::Parameters parameters;
  std::string_view reason;  // it lives as long as its component
  bool forced = false;      // the user named the algorithm, and so is told if it falls back
};

// A pure function of the call, which must give every rank the same answer. Nothing leaves the call to the one below.
using Rules = std::function<std::optional<Decision>(const colls::Call&)>;

class Stack;

// A component's part in one communicator. It chooses algorithms, or wraps the module below it, or both.
class Module {
 public:
  virtual ~Module() = default;

  virtual bool serves(Function /*function*/) const { return true; }
  virtual std::optional<Decision> choose(const colls::Call& /*call*/) const { return std::nullopt; }
  // Runs what it chooses, or else passes the call down.
  virtual colls::Steps run(const colls::Call& call);

 protected:
  colls::Steps pass_down(const colls::Call& call);
  Decision decision_below(const colls::Call& call) const;

 private:
  friend class Stack;
  Module& below(const colls::Call& call) const;

  Stack* stack_ = nullptr;
  std::array<Module*, Function::total> below_{};
};

// Offers a module to each new communicator, or declines with null. Higher priorities stand above lower ones.
struct Component {
  std::string name;
  int priority = 0;
  std::function<std::unique_ptr<Module>(const colls::Shape&)> intra;
  std::function<std::unique_ptr<Module>(const colls::Shape& local, const colls::Shape& remote)> inter;
};

// A component that applies rules on every intra-communicator.
Component component_of(std::string name, int priority, Rules rules);

}  // namespace mpiemu::selectors
