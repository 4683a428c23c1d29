#include "core/formats/pprof/gotext.h"

#include "core/io/lines.h"

#include <QRegularExpression>

namespace corelane::pprof {

bool isGoText(std::string_view head)
{
    static const QRegularExpression start(
        R"(\A\s*(\S+ profile: total \d+|--- (mutex|contention):\s+cycles/second=|goroutine \d+ \[[^\n]*\]:))");
    head = withoutByteOrderMark(head);
    // Go's heap profile has the heading of gperftools', but names the frames in comments.
    if (head.starts_with("heap profile:"))
        return head.find("\n#\t0x") != std::string_view::npos
            || head.find("\n# runtime.MemStats") != std::string_view::npos;
    return start.match(QString::fromLatin1(head.data(), std::min<qsizetype>(std::ssize(head), 256))).hasMatch();
}

} // namespace corelane::pprof
