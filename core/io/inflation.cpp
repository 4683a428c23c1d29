#include "core/io/inflation.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {
namespace {

class LimitedInflation final : public ByteStream {
public:
    LimitedInflation(std::unique_ptr<ByteStream> unpacked, std::filesystem::path file)
        : m_unpacked(std::move(unpacked)), m_file(std::move(file))
    {
    }

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_unpacked->sourcePosition(); }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        checkInflation(m_file, sourcePosition(), m_unpacked->position());
        return m_unpacked->read(buffer);
    }

    std::unique_ptr<ByteStream> m_unpacked;
    std::filesystem::path m_file;
};

} // namespace

void checkInflation(const std::filesystem::path &file, std::uint64_t packedBytes, std::uint64_t unpackedBytes)
{
    constexpr std::uint64_t uncheckedBytes = std::uint64_t(128) << 20;
    constexpr std::uint64_t highestRatio = 500;
    if (unpackedBytes > uncheckedBytes && unpackedBytes / highestRatio > packedBytes)
        throw FileError(file, {},
                        fmt::format("it unpacks to over {} and {} times its size, which is the limit",
                                    formatBytes(uncheckedBytes), highestRatio),
                        "If it is a real recording, store it without compression.");
}

std::unique_ptr<ByteStream> limitInflation(std::unique_ptr<ByteStream> unpacked, const std::filesystem::path &file)
{
    return std::make_unique<LimitedInflation>(std::move(unpacked), file);
}

} // namespace corelane
