// SPDX-License-Identifier: MIT
#pragma once

/// Logs the reads and writes that stdio makes for a stream, which never pass through `read` and `write`.
void watchStreams(void);
