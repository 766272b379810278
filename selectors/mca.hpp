#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/units.hpp"

namespace mpiemu::selectors {

// Open MPI's parameters, as the variables OMPI_MCA_NAME give them. It remembers which were read.
class Mca {
 public:
  static constexpr std::string_view prefix = "OMPI_MCA_";

  explicit Mca(const Environment& environment);

  std::optional<std::string> text(const std::string& name);
  // These throw Error, naming the parameter.
  Count number(const std::string& name, Count unset, Count least = 0);
  bool flag(const std::string& name, bool unset);

  // As NAME=VALUE.
  std::vector<std::string> applied() const;
  // The parameters of collectives that nothing has read.
  std::vector<std::string> unread() const;

 private:
  Environment values_;
  std::set<std::string> read_;
};

}  // namespace mpiemu::selectors
