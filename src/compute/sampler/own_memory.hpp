#pragma once

#include <sys/mman.h>

#include <memory_resource>

namespace mpiemu::compute::sampler {

// The sampler interrupts the program anywhere, inside malloc too, so it takes its memory from the kernel.
class KernelPages final : public std::pmr::memory_resource {
 public:
  static KernelPages* resource() {
    static KernelPages only;
    return &only;
  }

  // Zeros, which take no memory until they are written.
  template <typename Value>
  static Value* zeros(std::size_t count) {
    return static_cast<Value*>(resource()->allocate(count * sizeof(Value)));
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return pages;
  }
  void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override { munmap(pages, bytes); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// For containers that only grow, and go all at once.
struct Pool : std::pmr::monotonic_buffer_resource {
  Pool() : monotonic_buffer_resource(1 << 20, KernelPages::resource()) {}
};

}  // namespace mpiemu::compute::sampler
