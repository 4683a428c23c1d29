#include "app/cli/againstarguments.h"
#include "app/cli/command.h"
#include "app/cli/drawing/offscreen.h"
#include "views/export/report.h"

namespace corelane::cli {
namespace {

struct ReportArguments {
    std::vector<std::string> paths;
    std::string output;
    QueryArguments query;
    AgainstArguments against;
};

Action defineReport(CLI::App &parser)
{
    const auto given = std::make_shared<ReportArguments>();
    addPaths(parser, given->paths);
    parser.add_option("-o,--output", given->output, "The file to write: .html or .pdf. - writes HTML to stdout")
        ->required()
        ->option_text("OUT");
    given->query.addTo(parser);
    given->query.addAnalysisOptionsTo(parser);
    given->query.addViewOptionsTo(parser);
    given->against.addTo(parser, AgainstArguments::Option);
    return offscreen([given] {
        // A wrong name is refused before the input is read.
        std::ignore = reportFormatOf(given->output);
        PictureRequest request{.query = given->query.open(given->paths)};
        given->query.applyView(request);
        given->against.applyTo(request, given->query, given->output);
        saveReport(prepareReport(request, given->query.job()), given->output);
        return Done;
    });
}

const Registered<Command> reportCommand({"report", "Write the whole analysis as one HTML file or a PDF", 40,
                                         defineReport});

} // namespace
} // namespace corelane::cli
