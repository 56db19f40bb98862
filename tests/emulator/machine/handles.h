// The objects behind one type of opaque CUDA handle, so that a stale handle is an error.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace onmt::emulator {

template <class Handle, class Object>
class Handles {
 public:
  // Handles are serial numbers, and so never come back.
  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(++issued_);  // NOLINT(performance-no-int-to-ptr)
    objects_.emplace(handle, std::make_shared<Object>(std::move(object)));
    return handle;
  }

  // Null for a handle that is not alive. Queued work may keep an object beyond its handle.
  std::shared_ptr<Object> find(Handle handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  bool remove(Handle handle) { return objects_.erase(handle) == 1; }

  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::map<Handle, std::shared_ptr<Object>> objects_;
  std::uintptr_t issued_ = 0x100;  // CUDA gives the lowest values meanings of their own.
};

}  // namespace onmt::emulator
