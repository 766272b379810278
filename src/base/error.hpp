#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace mpiemu {

// A mistake in what the user gave us. The message is shown as it is, after "mpiemu: ".
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace mpiemu
