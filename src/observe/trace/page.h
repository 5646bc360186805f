/* The page that shows a trace, which the build makes of the files in page/. The records stand between the two. */
#ifndef OBSERVE_TRACE_PAGE_H
#define OBSERVE_TRACE_PAGE_H

extern const char trace_page_head[], trace_page_tail[];

#endif
