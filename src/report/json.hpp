#pragma once

#include <string>

#include "observe/result.hpp"

namespace mpiemu::report {

// The result as users store it. docs/commands.md lists the keys.
std::string json(const observe::Result& result);

// A document as a file holds it. A user's text that is not UTF-8 is mended, so that no result is lost for it.
template <typename Json>
std::string file_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mpiemu::report
