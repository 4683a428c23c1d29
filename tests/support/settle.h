#pragma once

namespace corelane::test {

/// Runs the event loop until no background job is left and all that they posted has been delivered.
void settle();

} // namespace corelane::test
