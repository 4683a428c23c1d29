#include "core/output/jsonoutput.h"

namespace corelane::chromejson {

void JsonOutput::flush()
{
    m_job.checkStop();
    m_file.write({m_buffer.data(), m_buffer.size()});
    m_buffer.clear();
}

void JsonOutput::commit()
{
    flush();
    m_file.commit();
}

} // namespace corelane::chromejson
