#pragma once

#include "tests/support/schedulebuilder.h"

namespace corelane::test {

/// Twelve daemons and an app share two cores for 1 ms. The app has the tid and pid 100 and threads 0 to 2: `main`,
/// `render` and `binder`. Inside `frame` and `layout`, `main` is blocked from 100 to 700 µs, until `binder` wakes it. A
/// flow leads from `layout` to the app's asynchronous `fetch`, and an interrupt takes core 0 from 40 to 60 µs.
[[nodiscard]] SmallSchedule smallSystem();

} // namespace corelane::test
