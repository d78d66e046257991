/* Pictures with targets that share a group, and so the launches of their trials. */
#ifndef DWT_ENCODE_COMPANY_H
#define DWT_ENCODE_COMPANY_H

#include "lib/schedule/worker.h"

/* Settles and writes the pictures of the worker's group, which has all the jobs of each. */
void dwt_encode_in_company(dwt_worker *worker);

#endif
