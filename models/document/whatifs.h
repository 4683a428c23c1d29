#pragma once

#include "models/document/session.h"

// A prediction is shown either as B under the recording, or by itself as the session's schedule.
namespace corelane {

/// Null if none is shown.
[[nodiscard]] const Query *shownPrediction(const Session &session);
/// The changes of the prediction that is shown, or is about to be.
[[nodiscard]] WhatIf chosenWhatIf(const Session &session);
/// Replaces them. A prediction that is not under the recording yet becomes the session's schedule.
void setWhatIf(Session &session, const WhatIf &whatIf);
/// Adds to them, and puts the prediction under the recording.
void addWhatIf(Session &session, const WhatIf &change);
/// Takes away the change with that position in `describeChanges`.
void removeWhatIf(Session &session, std::size_t index);

} // namespace corelane
