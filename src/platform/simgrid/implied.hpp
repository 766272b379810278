#pragma once

#include "platform/layers.hpp"
#include "platform/platform.hpp"
#include "platform/simgrid/survey.hpp"

namespace mpiemu::platform {

// What a platform's layers ask of SimGrid, beyond the values of keys.
struct Implied {
  Survey survey;  // of its SimGrid file, if it has one
  EngineUse engine;
  std::string profile_folder;
  std::vector<std::string> notes;
};

// Makes a layer of a SimGrid file's <config>. Then it adds to each layer the keys that its SimGrid settings and as_smpi
// stand for, unless the layer gives those itself. Throws Error.
Implied add_implied_keys(std::vector<Layer>& layers);

}  // namespace mpiemu::platform
