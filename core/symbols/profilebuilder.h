#pragma once

#include "core/trace/profile.h"

#include <memory>
#include <string_view>

namespace corelane {

/// Makes a `Profile`. Each function that returns an index gives the same one for equal arguments.
class ProfileBuilder {
public:
    /// Continues `profile`, which may be a mere heading such as `{.unit = "bytes", .timed = true}`.
    explicit ProfileBuilder(Profile profile = {});
    ~ProfileBuilder();
    ProfileBuilder(ProfileBuilder &&other) noexcept;
    ProfileBuilder &operator=(ProfileBuilder &&other) noexcept;

    std::uint32_t mapping(const Mapping &mapping);
    /// `symbol` is kept only if it is mangled.
    Frame frame(std::string_view function, std::string_view module = {}, std::string_view file = {},
                std::uint32_t line = 0, std::string_view symbol = {});
    /// One without frames gets them when the profile is symbolized.
    std::uint32_t location(const Location &location);
    /// `locations` are leaf first. Throws `Error` past `limits::depth`.
    std::uint32_t stack(std::span<const std::uint32_t> locations);

    /// Unless the profile is timed, the values of a stack are summed into one sample. Throws `Error` if the
    /// magnitudes of all values no longer fit in 63 bits, so that no later sum can overflow.
    void add(const Sample &sample);

    /// What there is so far. The reference lasts until `finish`; fields other than the interned lists may be set.
    [[nodiscard]] Profile &profile();
    /// Puts timed samples in time order. The builder is spent afterwards.
    [[nodiscard]] Profile finish();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace corelane
