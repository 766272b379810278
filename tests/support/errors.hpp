#pragma once

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace mpiemu::tests {

using testing::AllOf;
using testing::HasSubstr;

// The message of the Error that the action must throw.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no error was thrown";
  return "";
}

}  // namespace mpiemu::tests
