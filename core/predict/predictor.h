#pragma once

#include "core/predict/simulation.h"
#include "core/predict/whatif.h"

namespace corelane {

/// Empty if the trace shows what its threads depend on; else how to record one that does. It is quick.
[[nodiscard]] std::string whyUnpredictable(const Trace &trace);

/// The cores that the recorded program had.
[[nodiscard]] std::int64_t recordedCoresOf(const Trace &trace);

/// Replays a recording on another machine, or with parts of the program made faster. Any thread may use one.
class Predictor {
public:
    /// `trace` must outlive it. Throws `Error` if it is unpredictable. The work of the last few is remembered.
    Predictor(const Trace &trace, const Job &job);

    /// These throw `UsageError` for a function or lock that the recording lacks.
    [[nodiscard]] predict::Outcome totals(const WhatIf &whatIf, const Job &job) const;
    [[nodiscard]] Schedule schedule(const WhatIf &whatIf, const Job &job) const;

    /// How far the prediction of the unchanged run lies from the recording, and what no prediction can know.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    struct Model;

    const Trace &m_trace;
    std::shared_ptr<const Model> m_model;
};

} // namespace corelane
