/* Delivery profiles: what each requires of the options and of the picture, and what it adds to the file. */
#ifndef DWT_ENCODE_PROFILE_H
#define DWT_ENCODE_PROFILE_H

#include "lib/format/format.h"

/* As dwt_use_profile(), on options of this version. False if there is no such profile. */
bool dwt_set_profile_options(dwt_encode_options *options, dwt_profile profile);

/* Refuses any option that breaks a rule. Then fills in the ceiling, wavelet and frame rate that the rules imply. */
dwt_status dwt_check_profile_options(dwt_encode_options *options, dwt_diag *diag);

/* Sets the levels and precincts, which may depend on the picture's size. */
dwt_status dwt_fit_profile_options(dwt_encode_options *options, dwt_extent size, dwt_diag *diag);

/* Takes a spec that was made from those options. Refuses a picture that cannot conform, or else marks the spec. */
dwt_status dwt_apply_profile(dwt_file_spec *spec, const dwt_encode_options *options, dwt_diag *diag);

/* The most bytes that a frame and each of its tile-parts may have; UINT64_MAX where the profile does not say. */
uint64_t dwt_frame_ceiling(const dwt_encode_options *options);
uint64_t dwt_tile_part_ceiling(const dwt_encode_options *options);

/* Whether a classic file of this spec would meet the profile of this Rsiz, however many bytes it turned out to have. */
bool dwt_is_sure_to_conform(const dwt_file_spec *spec, uint32_t rsiz);

bool dwt_is_cinema_rsiz(uint32_t rsiz);

/* A cinema master of 16 bits is coded as its top 12, which the sample stage takes. */
void dwt_fit_profile_depth(dwt_file_spec *spec, dwt_profile profile);

#endif
