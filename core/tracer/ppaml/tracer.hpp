// SPDX-License-Identifier: MIT

// The phase tracer for C++11 and later.
#ifndef PPAML_TRACER_HPP
#define PPAML_TRACER_HPP

#include "tracer.h"

#include <cerrno>
#include <string>
#include <system_error>

namespace ppaml {

/// `code()` holds errno, and `status()` what the C function returned.
class Error : public std::system_error {
public:
    static void check(int status, const char *what)
    {
        if (status != 0)
            throw Error(status, errno, what);
    }

    int status() const noexcept { return m_status; }

private:
    Error(int status, int cause, const char *what)
        : std::system_error(cause, std::generic_category(), what), m_status(status)
    {
    }

    int m_status;
};

/// It must outlive its phases.
class Tracer {
public:
    /// Writes the trace that PPAMLTRACER_TRACE_BASE names.
    Tracer() { Error::check(ppaml_tracer_init_from_env(&m_tracer), "cannot start a trace at $PPAMLTRACER_TRACE_BASE"); }
    explicit Tracer(const std::string &base)
    {
        Error::check(ppaml_tracer_init(&m_tracer, base.c_str()), "cannot start the trace");
    }
    ~Tracer() { ppaml_tracer_done(&m_tracer); }
    Tracer(const Tracer &) = delete;
    Tracer &operator=(const Tracer &) = delete;

    /// Ends the trace as the destructor would, but throws if any of it could not be written.
    void finish() { Error::check(ppaml_tracer_done(&m_tracer), "cannot finish the trace"); }

private:
    friend class Phase;
    ppaml_tracer_t m_tracer{};
};

class Phase {
public:
    Phase(Tracer &tracer, const std::string &name)
    {
        Error::check(ppaml_phase_init(&tracer.m_tracer, &m_phase, name.c_str()), "cannot define the phase");
    }
    ~Phase() { ppaml_phase_done(&m_phase); }
    Phase(const Phase &) = delete;
    Phase &operator=(const Phase &) = delete;

    void start() { Error::check(ppaml_phase_start(&m_phase), "cannot start the phase"); }
    void stop() { Error::check(ppaml_phase_stop(&m_phase), "cannot stop the phase"); }

private:
    friend class ScopedTimer;
    ppaml_phase_t m_phase{};
};

/// Runs a phase for as long as it lives. A stop that cannot be written shows in `Tracer::finish`.
class ScopedTimer {
public:
    explicit ScopedTimer(Phase &phase) : m_phase(phase) { phase.start(); }
    ~ScopedTimer() { ppaml_phase_stop(&m_phase.m_phase); }
    ScopedTimer(const ScopedTimer &) = delete;
    ScopedTimer &operator=(const ScopedTimer &) = delete;

private:
    Phase &m_phase;
};

} // namespace ppaml

#endif
