#pragma once

#include <link.h>

#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::rank::fiber {

// The executable or one of its shared libraries, as loaded.
class Module {
 public:
  explicit Module(const dl_phdr_info& loaded) : info(loaded) {}

  std::string_view file_name() const;  // without the folder; empty for the executable
  // Whether each rank gets its own globals. The C and C++ run-time libraries, and ours, are shared.
  bool is_private() const;
  bool needs(std::string_view library) const;

  std::span<const ElfW(Phdr)> segments() const { return {info.dlpi_phdr, info.dlpi_phnum}; }
  const ElfW(Phdr) * segment(ElfW(Word) type) const;
  // Of the dynamic section. One that is absent is null or 0.
  std::span<ElfW(Dyn)> entries() const;
  ElfW(Dyn) * entry(ElfW(Sxword) tag) const;
  std::size_t value(ElfW(Sxword) tag) const { return entry(tag) == nullptr ? 0 : entry(tag)->d_un.d_val; }
  Address address(ElfW(Sxword) tag) const;

  dl_phdr_info info;
};

std::vector<Module> loaded_modules();
// Without those that the simulator has loaded since the start, such as plugins.
std::vector<Module> program_modules();

// Whether the program uses our MPI library. This library is also preloaded into any shell or tool that starts it.
bool is_mpi_program();

// The constructors and destructors of the private modules, which are held back at load time to run in each rank.
class Lifecycle {
 public:
  Lifecycle();

  void construct(int argc, char** argv) const;
  void destroy() const;

 private:
  using Constructor = void (*)(int, char**, char**);
  using Destructor = void (*)();

  void add(const Module& module, const std::vector<Module>& all, std::vector<bool>& added);

  std::vector<Constructor> constructors_;
  std::vector<Destructor> destructors_;  // to run from the last
};

}  // namespace mpiemu::rank::fiber
