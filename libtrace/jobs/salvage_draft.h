/* The job within a split that makes a part of the draft which a crash has left. */
#ifndef LIBTRACE_JOBS_SALVAGE_DRAFT_H
#define LIBTRACE_JOBS_SALVAGE_DRAFT_H

#include "libtrace/stages/split/ring.h"

draft_salvager salvage_draft;

#endif
