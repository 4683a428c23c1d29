#pragma once

#include <memory>

namespace corelane {

[[nodiscard]] std::shared_ptr<const void> ownerFreedByWorker(std::shared_ptr<const void> owner);

/// The same object, but if the window's thread is the last to let go of it, a worker frees it. Freeing a large trace
/// takes many frames.
template<class Value>
[[nodiscard]] std::shared_ptr<const Value> freedByWorker(std::shared_ptr<Value> shared)
{
    const Value *value = shared.get();
    return value ? std::shared_ptr<const Value>(ownerFreedByWorker(std::move(shared)), value) : nullptr;
}

} // namespace corelane
