/* The opcodes of the Radeons. See instruction_set.h for the notation. */
#include "shader/instruction_set.h"

// clang-format off
const InstructionSet GFX1100_INSTRUCTIONS = {
    .generation = GFX11,
    .names[SOP2] =
        "s_add_u32 s_sub_u32 s_add_i32 s_sub_i32 s_addc_u32 s_subb_u32 s_absdiff_i32 0x8: s_lshl_b32 "
        "s_lshl_b64 s_lshr_b32 s_lshr_b64 s_ashr_i32 s_ashr_i64 s_lshl1_add_u32 s_lshl2_add_u32 "
        "s_lshl3_add_u32 s_lshl4_add_u32 s_min_i32 s_min_u32 s_max_i32 s_max_u32 s_and_b32 s_and_b64 "
        "s_or_b32 s_or_b64 s_xor_b32 s_xor_b64 s_nand_b32 s_nand_b64 s_nor_b32 s_nor_b64 s_xnor_b32 "
        "s_xnor_b64 s_and_not1_b32=s_andn2_b32 s_and_not1_b64=s_andn2_b64 s_or_not1_b32=s_orn2_b32 "
        "s_or_not1_b64=s_orn2_b64 s_bfe_u32 s_bfe_i32 s_bfe_u64 s_bfe_i64 s_bfm_b32 s_bfm_b64 s_mul_i32 "
        "s_mul_hi_u32 s_mul_hi_i32 0x30: s_cselect_b32 s_cselect_b64 s_pack_ll_b32_b16 s_pack_lh_b32_b16 "
        "s_pack_hh_b32_b16 s_pack_hl_b32_b16",
    .names[SOPK] =
        "s_movk_i32 s_version=s_nop s_cmovk_i32 s_cmpk_eq_i32 s_cmpk_lg_i32 s_cmpk_gt_i32 s_cmpk_ge_i32 "
        "s_cmpk_lt_i32 s_cmpk_le_i32 s_cmpk_eq_u32 s_cmpk_lg_u32 s_cmpk_gt_u32 s_cmpk_ge_u32 s_cmpk_lt_u32 "
        "s_cmpk_le_u32 s_addk_i32 s_mulk_i32 s_getreg_b32 s_setreg_b32 s_setreg_imm32_b32 s_call_b64 "
        "0x16: s_subvector_loop_begin s_subvector_loop_end s_waitcnt_vscnt s_waitcnt_vmcnt=s_waitcnt_vscnt "
        "s_waitcnt_expcnt=s_waitcnt_vscnt s_waitcnt_lgkmcnt=s_waitcnt_vscnt",
    .names[SOP1] =
        "s_mov_b32 s_mov_b64 s_cmov_b32 s_cmov_b64 s_brev_b32 s_brev_b64 0x8: s_ctz_i32_b32=s_ff1_i32_b32 "
        "s_ctz_i32_b64=s_ff1_i32_b64 s_clz_i32_u32=s_flbit_i32_b32 s_clz_i32_u64=s_flbit_i32_b64 "
        "s_cls_i32=s_flbit_i32 s_cls_i32_i64=s_flbit_i32_i64 s_sext_i32_i8 s_sext_i32_i16 s_bitset0_b32 "
        "s_bitset0_b64 s_bitset1_b32 s_bitset1_b64 s_bitreplicate_b64_b32 s_abs_i32 s_bcnt0_i32_b32 "
        "s_bcnt0_i32_b64 s_bcnt1_i32_b32 s_bcnt1_i32_b64 s_quadmask_b32 s_quadmask_b64 s_wqm_b32 s_wqm_b64 "
        "s_not_b32 s_not_b64 s_and_saveexec_b32 s_and_saveexec_b64 s_or_saveexec_b32 s_or_saveexec_b64 "
        "s_xor_saveexec_b32 s_xor_saveexec_b64 s_nand_saveexec_b32 s_nand_saveexec_b64 s_nor_saveexec_b32 "
        "s_nor_saveexec_b64 s_xnor_saveexec_b32 s_xnor_saveexec_b64 "
        "s_and_not0_saveexec_b32=s_andn1_saveexec_b32 s_and_not0_saveexec_b64=s_andn1_saveexec_b64 "
        "s_or_not0_saveexec_b32=s_orn1_saveexec_b32 s_or_not0_saveexec_b64=s_orn1_saveexec_b64 "
        "s_and_not1_saveexec_b32=s_andn2_saveexec_b32 s_and_not1_saveexec_b64=s_andn2_saveexec_b64 "
        "s_or_not1_saveexec_b32=s_orn2_saveexec_b32 s_or_not1_saveexec_b64=s_orn2_saveexec_b64 "
        "s_and_not0_wrexec_b32=s_andn1_wrexec_b32 s_and_not0_wrexec_b64=s_andn1_wrexec_b64 "
        "s_and_not1_wrexec_b32=s_andn2_wrexec_b32 s_and_not1_wrexec_b64=s_andn2_wrexec_b64 "
        "0x40: s_movrels_b32 s_movrels_b64 s_movreld_b32 s_movreld_b64 s_movrelsd_2_b32 0x47: s_getpc_b64 "
        "s_setpc_b64 s_swappc_b64 s_rfe_b64 0x4c: s_sendmsg_rtn_b32 s_sendmsg_rtn_b64",
    .names[SOPC] =
        "s_cmp_eq_i32 s_cmp_lg_i32 s_cmp_gt_i32 s_cmp_ge_i32 s_cmp_lt_i32 s_cmp_le_i32 s_cmp_eq_u32 "
        "s_cmp_lg_u32 s_cmp_gt_u32 s_cmp_ge_u32 s_cmp_lt_u32 s_cmp_le_u32 s_bitcmp0_b32 s_bitcmp1_b32 "
        "s_bitcmp0_b64 s_bitcmp1_b64 s_cmp_eq_u64 s_cmp_lg_u64",
    .names[SOPP] =
        "s_nop s_setkill s_sethalt s_sleep s_set_inst_prefetch_distance=s_nop s_clause=s_nop "
        "0x7: s_delay_alu=s_nop s_waitcnt_depctr=s_nop s_waitcnt s_wait_idle=s_nop s_wait_event=s_nop "
        "0x10: s_trap s_round_mode s_denorm_mode 0x1f: s_code_end s_branch s_cbranch_scc0 s_cbranch_scc1 "
        "s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz s_cbranch_execnz s_cbranch_cdbgsys "
        "s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user 0x30: s_endpgm "
        "s_endpgm_saved s_endpgm_ordered_ps_done 0x34: s_wakeup s_setprio s_sendmsg s_sendmsghalt "
        "s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm=s_nop s_icache_inv s_barrier",
    .names[SMEM] =
        "s_load_b32=s_load_dword s_load_b64=s_load_dwordx2 s_load_b128=s_load_dwordx4 "
        "s_load_b256=s_load_dwordx8 s_load_b512=s_load_dwordx16 0x8: s_buffer_load_b32=s_buffer_load_dword "
        "s_buffer_load_b64=s_buffer_load_dwordx2 s_buffer_load_b128=s_buffer_load_dwordx4 "
        "s_buffer_load_b256=s_buffer_load_dwordx8 s_buffer_load_b512=s_buffer_load_dwordx16 "
        "0x20: s_gl1_inv=s_dcache_inv s_dcache_inv s_atc_probe s_atc_probe_buffer",
    .names[VOPC] =
        "v_cmp_f_f16 v_cmp_lt_f16 v_cmp_eq_f16 v_cmp_le_f16 v_cmp_gt_f16 v_cmp_lg_f16 v_cmp_ge_f16 "
        "v_cmp_o_f16 v_cmp_u_f16 v_cmp_nge_f16 v_cmp_nlg_f16 v_cmp_ngt_f16 v_cmp_nle_f16 v_cmp_neq_f16 "
        "v_cmp_nlt_f16 v_cmp_t_f16=v_cmp_tru_f16 v_cmp_f_f32 v_cmp_lt_f32 v_cmp_eq_f32 v_cmp_le_f32 "
        "v_cmp_gt_f32 v_cmp_lg_f32 v_cmp_ge_f32 v_cmp_o_f32 v_cmp_u_f32 v_cmp_nge_f32 v_cmp_nlg_f32 "
        "v_cmp_ngt_f32 v_cmp_nle_f32 v_cmp_neq_f32 v_cmp_nlt_f32 v_cmp_t_f32=v_cmp_tru_f32 v_cmp_f_f64 "
        "v_cmp_lt_f64 v_cmp_eq_f64 v_cmp_le_f64 v_cmp_gt_f64 v_cmp_lg_f64 v_cmp_ge_f64 v_cmp_o_f64 "
        "v_cmp_u_f64 v_cmp_nge_f64 v_cmp_nlg_f64 v_cmp_ngt_f64 v_cmp_nle_f64 v_cmp_neq_f64 v_cmp_nlt_f64 "
        "v_cmp_t_f64=v_cmp_tru_f64 0x31: v_cmp_lt_i16 v_cmp_eq_i16 v_cmp_le_i16 v_cmp_gt_i16 v_cmp_ne_i16 "
        "v_cmp_ge_i16 0x39: v_cmp_lt_u16 v_cmp_eq_u16 v_cmp_le_u16 v_cmp_gt_u16 v_cmp_ne_u16 v_cmp_ge_u16 "
        "0x40: v_cmp_f_i32 v_cmp_lt_i32 v_cmp_eq_i32 v_cmp_le_i32 v_cmp_gt_i32 v_cmp_ne_i32 v_cmp_ge_i32 "
        "v_cmp_t_i32 v_cmp_f_u32 v_cmp_lt_u32 v_cmp_eq_u32 v_cmp_le_u32 v_cmp_gt_u32 v_cmp_ne_u32 "
        "v_cmp_ge_u32 v_cmp_t_u32 v_cmp_f_i64 v_cmp_lt_i64 v_cmp_eq_i64 v_cmp_le_i64 v_cmp_gt_i64 "
        "v_cmp_ne_i64 v_cmp_ge_i64 v_cmp_t_i64 v_cmp_f_u64 v_cmp_lt_u64 v_cmp_eq_u64 v_cmp_le_u64 "
        "v_cmp_gt_u64 v_cmp_ne_u64 v_cmp_ge_u64 v_cmp_t_u64 0x7d: v_cmp_class_f16 v_cmp_class_f32 "
        "v_cmp_class_f64 v_cmpx_f_f16 v_cmpx_lt_f16 v_cmpx_eq_f16 v_cmpx_le_f16 v_cmpx_gt_f16 v_cmpx_lg_f16 "
        "v_cmpx_ge_f16 v_cmpx_o_f16 v_cmpx_u_f16 v_cmpx_nge_f16 v_cmpx_nlg_f16 v_cmpx_ngt_f16 v_cmpx_nle_f16 "
        "v_cmpx_neq_f16 v_cmpx_nlt_f16 v_cmpx_t_f16 v_cmpx_f_f32 v_cmpx_lt_f32 v_cmpx_eq_f32 v_cmpx_le_f32 "
        "v_cmpx_gt_f32 v_cmpx_lg_f32 v_cmpx_ge_f32 v_cmpx_o_f32 v_cmpx_u_f32 v_cmpx_nge_f32 v_cmpx_nlg_f32 "
        "v_cmpx_ngt_f32 v_cmpx_nle_f32 v_cmpx_neq_f32 v_cmpx_nlt_f32 v_cmpx_t_f32 v_cmpx_f_f64 v_cmpx_lt_f64 "
        "v_cmpx_eq_f64 v_cmpx_le_f64 v_cmpx_gt_f64 v_cmpx_lg_f64 v_cmpx_ge_f64 v_cmpx_o_f64 v_cmpx_u_f64 "
        "v_cmpx_nge_f64 v_cmpx_nlg_f64 v_cmpx_ngt_f64 v_cmpx_nle_f64 v_cmpx_neq_f64 v_cmpx_nlt_f64 "
        "v_cmpx_t_f64 0xb1: v_cmpx_lt_i16 v_cmpx_eq_i16 v_cmpx_le_i16 v_cmpx_gt_i16 v_cmpx_ne_i16 "
        "v_cmpx_ge_i16 0xb9: v_cmpx_lt_u16 v_cmpx_eq_u16 v_cmpx_le_u16 v_cmpx_gt_u16 v_cmpx_ne_u16 "
        "v_cmpx_ge_u16 0xc0: v_cmpx_f_i32 v_cmpx_lt_i32 v_cmpx_eq_i32 v_cmpx_le_i32 v_cmpx_gt_i32 "
        "v_cmpx_ne_i32 v_cmpx_ge_i32 v_cmpx_t_i32 v_cmpx_f_u32 v_cmpx_lt_u32 v_cmpx_eq_u32 v_cmpx_le_u32 "
        "v_cmpx_gt_u32 v_cmpx_ne_u32 v_cmpx_ge_u32 v_cmpx_t_u32 v_cmpx_f_i64 v_cmpx_lt_i64 v_cmpx_eq_i64 "
        "v_cmpx_le_i64 v_cmpx_gt_i64 v_cmpx_ne_i64 v_cmpx_ge_i64 v_cmpx_t_i64 v_cmpx_f_u64 v_cmpx_lt_u64 "
        "v_cmpx_eq_u64 v_cmpx_le_u64 v_cmpx_gt_u64 v_cmpx_ne_u64 v_cmpx_ge_u64 v_cmpx_t_u64 "
        "0xfd: v_cmpx_class_f16 v_cmpx_class_f32 v_cmpx_class_f64",
    .names[VOP2] =
        "v_illegal=s_code_end v_cndmask_b32 v_dot2acc_f32_f16=v_dot2c_f32_f16 v_add_f32 v_sub_f32 "
        "v_subrev_f32 v_fmac_dx9_zero_f32 v_mul_dx9_zero_f32=v_mul_legacy_f32 v_mul_f32 v_mul_i32_i24 "
        "v_mul_hi_i32_i24 v_mul_u32_u24 v_mul_hi_u32_u24 0xf: v_min_f32 v_max_f32 v_min_i32 v_max_i32 "
        "v_min_u32 v_max_u32 0x18: v_lshlrev_b32 v_lshrrev_b32 v_ashrrev_i32 v_and_b32 v_or_b32 v_xor_b32 "
        "v_xnor_b32 0x20: v_add_co_ci_u32=v_addc_co_u32 v_sub_co_ci_u32=v_subb_co_u32 "
        "v_subrev_co_ci_u32=v_subbrev_co_u32 0x25: v_add_nc_u32=v_add_u32 v_sub_nc_u32=v_sub_u32 "
        "v_subrev_nc_u32=v_subrev_u32 0x2b: v_fmac_f32 v_fmamk_f32 v_fmaak_f32 "
        "0x2f: v_cvt_pk_rtz_f16_f32=v_cvt_pkrtz_f16_f32 0x32: v_add_f16 v_sub_f16 v_subrev_f16 v_mul_f16 "
        "v_fmac_f16 v_fmamk_f16 v_fmaak_f16 v_max_f16 v_min_f16 v_ldexp_f16 v_pk_fmac_f16",
    .names[VOP1] =
        "v_nop v_mov_b32 v_readfirstlane_b32 v_cvt_i32_f64 v_cvt_f64_i32 v_cvt_f32_i32 v_cvt_f32_u32 "
        "v_cvt_u32_f32 v_cvt_i32_f32 0xa: v_cvt_f16_f32 v_cvt_f32_f16 "
        "v_cvt_nearest_i32_f32=v_cvt_rpi_i32_f32 v_cvt_floor_i32_f32=v_cvt_flr_i32_f32 v_cvt_off_f32_i4 "
        "v_cvt_f32_f64 v_cvt_f64_f32 v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3 "
        "v_cvt_u32_f64 v_cvt_f64_u32 v_trunc_f64 v_ceil_f64 v_rndne_f64 v_floor_f64 v_pipeflush=v_nop "
        "v_mov_b16 0x20: v_fract_f32 v_trunc_f32 v_ceil_f32 v_rndne_f32 v_floor_f32 v_exp_f32 "
        "0x27: v_log_f32 0x2a: v_rcp_f32 v_rcp_iflag_f32 0x2e: v_rsq_f32 v_rcp_f64 0x31: v_rsq_f64 "
        "0x33: v_sqrt_f32 v_sqrt_f64 v_sin_f32 v_cos_f32 v_not_b32 v_bfrev_b32 v_clz_i32_u32=v_ffbh_u32 "
        "v_ctz_i32_b32=v_ffbl_b32 v_cls_i32=v_ffbh_i32 v_frexp_exp_i32_f64 v_frexp_mant_f64 v_fract_f64 "
        "v_frexp_exp_i32_f32 v_frexp_mant_f32 0x42: v_movreld_b32 v_movrels_b32 v_movrelsd_b32 "
        "0x48: v_movrelsd_2_b32 0x50: v_cvt_f16_u16 v_cvt_f16_i16 v_cvt_u16_f16 v_cvt_i16_f16 v_rcp_f16 "
        "v_sqrt_f16 v_rsq_f16 v_log_f16 v_exp_f16 v_frexp_mant_f16 v_frexp_exp_i16_f16 v_floor_f16 "
        "v_ceil_f16 v_trunc_f16 v_rndne_f16 v_fract_f16 v_sin_f16 v_cos_f16 v_sat_pk_u8_i16 "
        "v_cvt_norm_i16_f16 v_cvt_norm_u16_f16 v_swap_b32 v_swap_b16 v_permlane64_b32 v_swaprel_b32 "
        "v_not_b16 v_cvt_i32_i16 v_cvt_u32_u16",
    .names[VOP3] =
        "0x209: v_fma_dx9_zero_f32 v_mad_i32_i24 v_mad_u32_u24 v_cubeid_f32 v_cubesc_f32 v_cubetc_f32 "
        "v_cubema_f32 v_bfe_u32 v_bfe_i32 v_bfi_b32 v_fma_f32 v_fma_f64 v_lerp_u8 v_alignbit_b32 "
        "v_alignbyte_b32 v_mullit_f32 v_min3_f32 v_min3_i32 v_min3_u32 v_max3_f32 v_max3_i32 v_max3_u32 "
        "v_med3_f32 v_med3_i32 v_med3_u32 v_sad_u8 v_sad_hi_u8 v_sad_u16 v_sad_u32 v_cvt_pk_u8_f32 "
        "v_div_fixup_f32 v_div_fixup_f64 0x237: v_div_fmas_f32 v_div_fmas_f64 v_msad_u8 v_qsad_pk_u16_u8 "
        "v_mqsad_pk_u16_u8 0x23d: v_mqsad_u32_u8 0x240: v_xor3_b32 v_mad_u16 0x244: v_perm_b32 v_xad_u32 "
        "v_lshl_add_u32 v_add_lshl_u32 v_fma_f16 v_min3_f16 v_min3_i16 v_min3_u16 v_max3_f16 v_max3_i16 "
        "v_max3_u16 v_med3_f16 v_med3_i16 v_med3_u16 0x253: v_mad_i16 v_div_fixup_f16 v_add3_u32 "
        "v_lshl_or_b32 v_and_or_b32 v_or3_b32 v_mad_u32_u16 v_mad_i32_i16 v_permlane16_b32 v_permlanex16_b32 "
        "v_cndmask_b16 v_maxmin_f32 v_minmax_f32 v_maxmin_f16 v_minmax_f16 v_maxmin_u32 v_minmax_u32 "
        "v_maxmin_i32 v_minmax_i32 v_dot2_f16_f16 v_dot2_bf16_bf16 0x2fc: v_div_scale_f32 v_div_scale_f64 "
        "v_mad_u64_u32 v_mad_i64_i32 v_add_co_u32 v_sub_co_u32 v_subrev_co_u32 v_add_nc_u16=v_add_u16 "
        "v_sub_nc_u16=v_sub_u16 v_mul_lo_u16 v_cvt_pk_i16_f32 v_cvt_pk_u16_f32 0x309: v_max_u16 v_max_i16 "
        "v_min_u16 v_min_i16 v_add_nc_i16=v_add_i16 v_sub_nc_i16=v_sub_i16 0x311: v_pack_b32_f16 "
        "v_cvt_pk_norm_i16_f16=v_cvt_pknorm_i16_f16 v_cvt_pk_norm_u16_f16=v_cvt_pknorm_u16_f16 "
        "0x31c: v_ldexp_f32 v_bfm_b32 v_bcnt_u32_b32 v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32 "
        "v_cvt_pk_norm_i16_f32=v_cvt_pknorm_i16_f32 v_cvt_pk_norm_u16_f32=v_cvt_pknorm_u16_f32 "
        "v_cvt_pk_u16_u32 v_cvt_pk_i16_i32 v_sub_nc_i32=v_sub_i32 v_add_nc_i32=v_add_i32 v_add_f64 v_mul_f64 "
        "v_min_f64 v_max_f64 v_ldexp_f64 v_mul_lo_u32 v_mul_hi_u32 v_mul_hi_i32 v_trig_preop_f64 "
        "0x338: v_lshlrev_b16 v_lshrrev_b16 v_ashrrev_i16 0x33c: v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64 "
        "0x360: v_readlane_b32 v_writelane_b32 v_and_b16 v_or_b16 v_xor_b16",
    .names[VOP3P] =
        "v_pk_mad_i16 v_pk_mul_lo_u16 v_pk_add_i16 v_pk_sub_i16 v_pk_lshlrev_b16 v_pk_lshrrev_b16 "
        "v_pk_ashrrev_i16 v_pk_max_i16 v_pk_min_i16 v_pk_mad_u16 v_pk_add_u16 v_pk_sub_u16 v_pk_max_u16 "
        "v_pk_min_u16 v_pk_fma_f16 v_pk_add_f16 v_pk_mul_f16 v_pk_min_f16 v_pk_max_f16 v_dot2_f32_f16 "
        "0x16: v_dot4_i32_iu8 v_dot4_u32_u8 v_dot8_i32_iu4 v_dot8_u32_u4 v_dot2_f32_bf16 0x20: v_fma_mix_f32 "
        "v_fma_mixlo_f16 v_fma_mixhi_f16 0x40: v_wmma_f32_16x16x16_f16 v_wmma_f32_16x16x16_bf16 "
        "v_wmma_f16_16x16x16_f16 v_wmma_bf16_16x16x16_bf16 v_wmma_i32_16x16x16_iu8 v_wmma_i32_16x16x16_iu4",
    .names[DUAL] =
        "v_fmac_f32 v_fmaak_f32 v_fmamk_f32 v_mul_f32 v_add_f32 v_sub_f32 v_subrev_f32 "
        "v_mul_dx9_zero_f32=v_mul_legacy_f32 v_mov_b32 v_cndmask_b32 v_max_f32 v_min_f32 "
        "v_dot2acc_f32_f16=v_dot2c_f32_f16 v_dot2acc_f32_bf16=v_dot2c_f32_bf16 0x10: v_add_nc_u32=v_add_u32 "
        "v_lshlrev_b32 v_and_b32",
    .names[DS] =
        "ds_add_u32 ds_sub_u32 ds_rsub_u32 ds_inc_u32 ds_dec_u32 ds_min_i32 ds_max_i32 ds_min_u32 ds_max_u32 "
        "ds_and_b32 ds_or_b32 ds_xor_b32 ds_mskor_b32 ds_store_b32=ds_write_b32 "
        "ds_store_2addr_b32=ds_write2_b32 ds_store_2addr_stride64_b32=ds_write2st64_b32 "
        "ds_cmpstore_b32 ds_cmpstore_f32 ds_min_f32 ds_max_f32 ds_nop=s_nop ds_add_f32 "
        "0x18: ds_gws_sema_release_all ds_gws_init ds_gws_sema_v ds_gws_sema_br ds_gws_sema_p ds_gws_barrier "
        "ds_store_b8=ds_write_b8 ds_store_b16=ds_write_b16 ds_add_rtn_u32 ds_sub_rtn_u32 ds_rsub_rtn_u32 "
        "ds_inc_rtn_u32 ds_dec_rtn_u32 ds_min_rtn_i32 ds_max_rtn_i32 ds_min_rtn_u32 ds_max_rtn_u32 "
        "ds_and_rtn_b32 ds_or_rtn_b32 ds_xor_rtn_b32 ds_mskor_rtn_b32 ds_storexchg_rtn_b32=ds_wrxchg_rtn_b32 "
        "ds_storexchg_2addr_rtn_b32 ds_storexchg_2addr_stride64_rtn_b32 ds_cmpstore_rtn_b32 "
        "ds_cmpstore_rtn_f32 ds_min_rtn_f32 ds_max_rtn_f32 ds_wrap_rtn_b32 ds_swizzle_b32 "
        "ds_load_b32=ds_read_b32 ds_load_2addr_b32=ds_read2_b32 ds_load_2addr_stride64_b32=ds_read2st64_b32 "
        "ds_load_i8=ds_read_i8 ds_load_u8=ds_read_u8 ds_load_i16=ds_read_i16 ds_load_u16=ds_read_u16 "
        "ds_consume ds_append ds_ordered_count ds_add_u64 ds_sub_u64 ds_rsub_u64 ds_inc_u64 ds_dec_u64 "
        "ds_min_i64 ds_max_i64 ds_min_u64 ds_max_u64 ds_and_b64 ds_or_b64 ds_xor_b64 ds_mskor_b64 "
        "ds_store_b64=ds_write_b64 ds_store_2addr_b64=ds_write2_b64 "
        "ds_store_2addr_stride64_b64=ds_write2st64_b64 ds_cmpstore_b64 ds_cmpstore_f64 "
        "ds_min_f64 ds_max_f64 0x60: ds_add_rtn_u64 ds_sub_rtn_u64 ds_rsub_rtn_u64 ds_inc_rtn_u64 "
        "ds_dec_rtn_u64 ds_min_rtn_i64 ds_max_rtn_i64 ds_min_rtn_u64 ds_max_rtn_u64 ds_and_rtn_b64 "
        "ds_or_rtn_b64 ds_xor_rtn_b64 ds_mskor_rtn_b64 ds_storexchg_rtn_b64=ds_wrxchg_rtn_b64 "
        "ds_storexchg_2addr_rtn_b64 ds_storexchg_2addr_stride64_rtn_b64 ds_cmpstore_rtn_b64 "
        "ds_cmpstore_rtn_f64 ds_min_rtn_f64 ds_max_rtn_f64 0x76: ds_load_b64=ds_read_b64 "
        "ds_load_2addr_b64=ds_read2_b64 ds_load_2addr_stride64_b64=ds_read2st64_b64 ds_add_rtn_f32 "
        "ds_add_gs_reg_rtn ds_sub_gs_reg_rtn 0x7e: ds_condxchg32_rtn_b64 "
        "0xa0: ds_store_b8_d16_hi=ds_write_b8_d16_hi ds_store_b16_d16_hi=ds_write_b16_d16_hi ds_load_u8_d16 "
        "ds_load_u8_d16_hi ds_load_i8_d16 ds_load_i8_d16_hi ds_load_u16_d16 ds_load_u16_d16_hi "
        "0xad: ds_bvh_stack_rtn_b32 0xb0: ds_store_addtid_b32 ds_load_addtid_b32 ds_permute_b32 "
        "ds_bpermute_b32 0xde: ds_store_b96=ds_write_b96 ds_store_b128=ds_write_b128 "
        "0xfe: ds_load_b96=ds_read_b96 ds_load_b128=ds_read_b128",
    .names[FLAT] =
        "0x10: load_u8=load_ubyte load_i8=load_sbyte load_u16=load_ushort load_i16=load_sshort "
        "load_b32=load_dword load_b64=load_dwordx2 load_b96=load_dwordx3 load_b128=load_dwordx4 "
        "store_b8=store_byte store_b16=store_short store_b32=store_dword store_b64=store_dwordx2 "
        "store_b96=store_dwordx3 store_b128=store_dwordx4 load_d16_u8 load_d16_i8 load_d16_b16 "
        "load_d16_hi_u8 load_d16_hi_i8 load_d16_hi_b16 store_d16_hi_b8=store_byte_d16_hi "
        "store_d16_hi_b16=store_short_d16_hi 0x28: load_addtid_b32 store_addtid_b32 "
        "0x33: atomic_swap_b32=atomic_swap atomic_cmpswap_b32=atomic_cmpswap atomic_add_u32=atomic_add "
        "atomic_sub_u32=atomic_sub atomic_csub_u32=atomic_sub_clamp_u32 atomic_min_i32=atomic_smin "
        "atomic_min_u32=atomic_umin atomic_max_i32=atomic_smax atomic_max_u32=atomic_umax "
        "atomic_and_b32=atomic_and atomic_or_b32=atomic_or atomic_xor_b32=atomic_xor "
        "atomic_inc_u32=atomic_inc atomic_dec_u32=atomic_dec atomic_swap_b64=atomic_swap_x2 "
        "atomic_cmpswap_b64=atomic_cmpswap_x2 atomic_add_u64=atomic_add_x2 atomic_sub_u64=atomic_sub_x2 "
        "atomic_min_i64=atomic_smin_x2 atomic_min_u64=atomic_umin_x2 atomic_max_i64=atomic_smax_x2 "
        "atomic_max_u64=atomic_umax_x2 atomic_and_b64=atomic_and_x2 atomic_or_b64=atomic_or_x2 "
        "atomic_xor_b64=atomic_xor_x2 atomic_inc_u64=atomic_inc_x2 atomic_dec_u64=atomic_dec_x2 "
        "0x50: atomic_cmpswap_f32 atomic_min_f32 atomic_max_f32 0x56: atomic_add_f32",
    .names[BUFFER] =
        "load_format_x load_format_xy load_format_xyz load_format_xyzw store_format_x store_format_xy "
        "store_format_xyz store_format_xyzw load_d16_format_x load_d16_format_xy load_d16_format_xyz "
        "load_d16_format_xyzw store_d16_format_x store_d16_format_xy store_d16_format_xyz "
        "store_d16_format_xyzw 0x26: load_d16_hi_format_x store_d16_hi_format_x - - 0x2b: gl0_inv=inv "
        "gl1_inv=wbinvl1",
    .names[TYPED_BUFFER] =
        "tbuffer_load_format_x tbuffer_load_format_xy tbuffer_load_format_xyz tbuffer_load_format_xyzw "
        "tbuffer_store_format_x tbuffer_store_format_xy tbuffer_store_format_xyz tbuffer_store_format_xyzw "
        "tbuffer_load_d16_format_x tbuffer_load_d16_format_xy tbuffer_load_d16_format_xyz "
        "tbuffer_load_d16_format_xyzw tbuffer_store_d16_format_x tbuffer_store_d16_format_xy "
        "tbuffer_store_d16_format_xyz tbuffer_store_d16_format_xyzw",
    .names[IMAGE] =
        "image_load image_load_mip image_load_pck image_load_pck_sgn image_load_mip_pck "
        "image_load_mip_pck_sgn image_store image_store_mip image_store_pck image_store_mip_pck "
        "image_atomic_swap image_atomic_cmpswap image_atomic_add image_atomic_sub image_atomic_smin "
        "image_atomic_umin image_atomic_smax image_atomic_umax image_atomic_and image_atomic_or "
        "image_atomic_xor image_atomic_inc image_atomic_dec image_get_resinfo image_msaa_load "
        "image_bvh_intersect_ray image_bvh64_intersect_ray image_sample image_sample_d image_sample_l "
        "image_sample_b image_sample_lz image_sample_c image_sample_c_d image_sample_c_l image_sample_c_b "
        "image_sample_c_lz image_sample_o image_sample_d_o image_sample_l_o image_sample_b_o "
        "image_sample_lz_o image_sample_c_o image_sample_c_d_o image_sample_c_l_o image_sample_c_b_o "
        "image_sample_c_lz_o image_gather4 image_gather4_l image_gather4_b image_gather4_lz image_gather4_c "
        "image_gather4_c_lz image_gather4_o image_gather4_lz_o image_gather4_c_lz_o image_get_lod "
        "image_sample_d_g16 image_sample_c_d_g16 image_sample_d_o_g16 image_sample_c_d_o_g16 "
        "0x40: image_sample_cl image_sample_d_cl image_sample_b_cl image_sample_c_cl image_sample_c_d_cl "
        "image_sample_c_b_cl image_sample_cl_o image_sample_d_cl_o image_sample_b_cl_o image_sample_c_cl_o "
        "image_sample_c_d_cl_o image_sample_c_b_cl_o 0x54: image_sample_c_d_cl_g16 image_sample_d_cl_o_g16 "
        "image_sample_c_d_cl_o_g16 0x5f: image_sample_d_cl_g16 image_gather4_cl image_gather4_b_cl "
        "image_gather4_c_cl image_gather4_c_l image_gather4_c_b image_gather4_c_b_cl 0x90: image_gather4h",
    .names[INTERPOLATION] =
        "v_interp_p10_f32 v_interp_p2_f32 v_interp_p10_f16_f32 v_interp_p2_f16_f32 v_interp_p10_rtz_f16_f32 "
        "v_interp_p2_rtz_f16_f32",
    .names[LDS_DIRECT] = "lds_param_load lds_direct_load",
    .names[EXPORT] = "exp",
};

const InstructionSet GFX1201_INSTRUCTIONS = {
    .generation = GFX12,
    .base = &GFX1100_INSTRUCTIONS,
    .names[SOP2] =
        "s_add_co_u32=s_add_u32 s_sub_co_u32=s_sub_u32 s_add_co_i32=s_add_i32 s_sub_co_i32=s_sub_i32 "
        "s_add_co_ci_u32=s_addc_u32 s_sub_co_ci_u32=s_subb_u32 0x40: s_add_f32=v_add_f32 s_sub_f32=v_sub_f32 "
        "s_min_num_f32=v_min_f32 s_max_num_f32=v_max_f32 s_mul_f32=v_mul_f32 s_fmaak_f32=v_fmaak_f32 "
        "s_fmamk_f32=v_fmamk_f32 s_fmac_f32=v_fmac_f32 s_cvt_pk_rtz_f16_f32=v_cvt_pkrtz_f16_f32 "
        "s_add_f16=v_add_f16 s_sub_f16=v_sub_f16 s_min_num_f16=v_min_f16 s_max_num_f16=v_max_f16 "
        "s_mul_f16=v_mul_f16 s_fmac_f16=v_fmac_f16 s_minimum_f32=v_minimum_f32 s_maximum_f32=v_maximum_f32 "
        "s_minimum_f16=v_minimum_f16 s_maximum_f16=v_maximum_f16 s_add_nc_u64=s_add_u64 "
        "s_sub_nc_u64=s_sub_u64 s_mul_u64",
    .names[SOPK] = "0x3: - - - - - - - - - - - - s_addk_co_i32=s_addk_i32 0x16: - - - - - -",
    .names[SOP1] =
        "0x4e: s_barrier_signal s_barrier_signal_isfirst s_get_barrier_state s_barrier_init s_barrier_join "
        "s_alloc_vgpr 0x58: s_sleep_var 0x60: s_ceil_f32=v_ceil_f32 s_floor_f32=v_floor_f32 "
        "s_trunc_f32=v_trunc_f32 s_rndne_f32=v_rndne_f32 s_cvt_f32_i32=v_cvt_f32_i32 "
        "s_cvt_f32_u32=v_cvt_f32_u32 s_cvt_i32_f32=v_cvt_i32_f32 s_cvt_u32_f32=v_cvt_u32_f32 "
        "s_cvt_f16_f32=v_cvt_f16_f32 s_cvt_f32_f16=v_cvt_f32_f16 s_cvt_hi_f32_f16=v_cvt_hi_f32_f16 "
        "s_ceil_f16=v_ceil_f16 s_floor_f16=v_floor_f16 s_trunc_f16=v_trunc_f16 s_rndne_f16=v_rndne_f16",
    .names[SOPC] =
        "0x41: s_cmp_lt_f32=v_cmp_lt_f32 s_cmp_eq_f32=v_cmp_eq_f32 s_cmp_le_f32=v_cmp_le_f32 "
        "s_cmp_gt_f32=v_cmp_gt_f32 s_cmp_lg_f32=v_cmp_lg_f32 s_cmp_ge_f32=v_cmp_ge_f32 "
        "s_cmp_o_f32=v_cmp_o_f32 s_cmp_u_f32=v_cmp_u_f32 s_cmp_nge_f32=v_cmp_nge_f32 "
        "s_cmp_nlg_f32=v_cmp_nlg_f32 s_cmp_ngt_f32=v_cmp_ngt_f32 s_cmp_nle_f32=v_cmp_nle_f32 "
        "s_cmp_neq_f32=v_cmp_neq_f32 s_cmp_nlt_f32=v_cmp_nlt_f32 0x51: s_cmp_lt_f16=v_cmp_lt_f16 "
        "s_cmp_eq_f16=v_cmp_eq_f16 s_cmp_le_f16=v_cmp_le_f16 s_cmp_gt_f16=v_cmp_gt_f16 "
        "s_cmp_lg_f16=v_cmp_lg_f16 s_cmp_ge_f16=v_cmp_ge_f16 s_cmp_o_f16=v_cmp_o_f16 s_cmp_u_f16=v_cmp_u_f16 "
        "s_cmp_nge_f16=v_cmp_nge_f16 s_cmp_nlg_f16=v_cmp_nlg_f16 s_cmp_ngt_f16=v_cmp_ngt_f16 "
        "s_cmp_nle_f16=v_cmp_nle_f16 s_cmp_neq_f16=v_cmp_neq_f16 s_cmp_nlt_f16=v_cmp_nlt_f16",
    .names[SOPP] =
        "0x4: - 0x8: s_wait_alu=s_nop 0x14: s_barrier_wait s_barrier_leave 0x27: - - - - 0x32: - 0x3d: - "
        "0x40: s_wait_loadcnt=s_nop s_wait_storecnt=s_nop s_wait_samplecnt=s_nop s_wait_bvhcnt=s_nop "
        "s_wait_expcnt=s_nop 0x46: s_wait_dscnt=s_nop s_wait_kmcnt=s_nop s_wait_loadcnt_dscnt=s_nop "
        "s_wait_storecnt_dscnt=s_nop",
    .names[SMEM] =
        "0x5: s_load_b96=s_load_dwordx3 0x8: s_load_i8 s_load_u8 s_load_i16 s_load_u16 - "
        "0x10: s_buffer_load_b32=s_buffer_load_dword s_buffer_load_b64=s_buffer_load_dwordx2 "
        "s_buffer_load_b128=s_buffer_load_dwordx4 s_buffer_load_b256=s_buffer_load_dwordx8 "
        "s_buffer_load_b512=s_buffer_load_dwordx16 s_buffer_load_b96=s_buffer_load_dwordx3 "
        "0x18: s_buffer_load_i8 s_buffer_load_u8 s_buffer_load_i16 s_buffer_load_u16 0x20: - "
        "0x24: s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data s_buffer_prefetch_data "
        "s_prefetch_data_pc_rel",
    .names[VOPC] =
        "- 0xf: - - 0x1f: - - 0x2f: - 0x40: - 0x47: - - 0x4f: - - 0x57: - - 0x5f: - 0x80: - 0x8f: - - "
        "0x9f: - - 0xaf: - 0xc0: - 0xc7: - - 0xcf: - - 0xd7: - - 0xdf: -",
    .names[VOP2] =
        "0x2: v_add_f64 0x6: v_mul_f64 0xd: v_min_num_f64=v_min_f64 v_max_num_f64=v_max_f64 - - "
        "0x15: v_min_num_f32=v_min_f32 v_max_num_f32=v_max_f32 0x1f: v_lshlrev_b64 "
        "0x30: v_min_num_f16=v_min_f16 v_max_num_f16=v_max_f16 0x39: - -",
    .names[VOP1] =
        "0x6c: v_cvt_f32_fp8=v_cvt_f32_fp8_ocp v_cvt_f32_bf8=v_cvt_f32_bf8_ocp "
        "v_cvt_pk_f32_fp8=v_cvt_pk_f32_fp8_ocp v_cvt_pk_f32_bf8=v_cvt_pk_f32_bf8_ocp",
    .names[VOP3] =
        "0x219: - 0x21c: - 0x21f: - 0x229: v_min3_num_f32=v_min3_f32 v_max3_num_f32=v_max3_f32 "
        "v_min3_num_f16=v_min3_f16 v_max3_num_f16=v_max3_f16 v_minimum3_f32 v_maximum3_f32 v_minimum3_f16 "
        "v_maximum3_f16 v_med3_num_f32=v_med3_f32 v_med3_num_f16=v_med3_f16 0x249: - 0x24c: - 0x24f: - "
        "0x25e: - - - - 0x268: v_minmax_num_f32=v_minmax_f32 v_maxmin_num_f32=v_maxmin_f32 "
        "v_minmax_num_f16=v_minmax_f16 v_maxmin_num_f16=v_maxmin_f16 v_minimummaximum_f32 "
        "v_maximumminimum_f32 v_minimummaximum_f16 v_maximumminimum_f16 0x280: v_s_exp_f32 v_s_exp_f16 "
        "v_s_log_f32 v_s_log_f16 v_s_rcp_f32 v_s_rcp_f16 v_s_rsq_f32 v_s_rsq_f16 v_s_sqrt_f32 v_s_sqrt_f16 "
        "0x2fe: v_mad_co_u64_u32=v_mad_u64_u32 v_mad_co_i64_i32=v_mad_i64_i32 0x30f: v_permlane16_var_b32 "
        "v_permlanex16_var_b32 0x327: - - - - 0x33c: - 0x341: v_minimum_f64 v_maximum_f64 "
        "0x365: v_minimum_f32 v_maximum_f32 v_minimum_f16 v_maximum_f16 "
        "v_cvt_pk_fp8_f32=v_cvt_pk_fp8_f32_ocp v_cvt_pk_bf8_f32=v_cvt_pk_bf8_f32_ocp "
        "v_cvt_sr_fp8_f32=v_cvt_sr_fp8_f32_ocp v_cvt_sr_bf8_f32=v_cvt_sr_bf8_f32_ocp",
    .names[VOP3P] =
        "0x11: - - 0x1b: v_pk_min_num_f16=v_pk_min_f16 v_pk_max_num_f16=v_pk_max_f16 v_pk_minimum_f16 "
        "v_pk_maximum_f16 0x24: v_dot4_f32_fp8_bf8 v_dot4_f32_bf8_fp8 v_dot4_f32_fp8_fp8 v_dot4_f32_bf8_bf8 "
        "0x46: v_wmma_f32_16x16x16_fp8_fp8 v_wmma_f32_16x16x16_fp8_bf8 v_wmma_f32_16x16x16_bf8_fp8 "
        "v_wmma_f32_16x16x16_bf8_bf8 v_wmma_i32_16x16x32_iu4 0x50: v_swmmac_f32_16x16x32_f16 "
        "v_swmmac_f32_16x16x32_bf16 v_swmmac_f16_16x16x32_f16 v_swmmac_bf16_16x16x32_bf16 "
        "v_swmmac_i32_16x16x32_iu8 v_swmmac_i32_16x16x32_iu4 v_swmmac_i32_16x16x64_iu4 "
        "v_swmmac_f32_16x16x32_fp8_fp8 v_swmmac_f32_16x16x32_fp8_bf8 v_swmmac_f32_16x16x32_bf8_fp8 "
        "v_swmmac_f32_16x16x32_bf8_bf8",
    .names[DUAL] = "0xa: v_max_num_f32=v_max_f32 v_min_num_f32=v_min_f32",
    .names[DS] =
        "0x11: - ds_min_num_f32=ds_min_f32 ds_max_num_f32=ds_max_f32 0x18: - - - - - - 0x31: - "
        "ds_min_num_rtn_f32=ds_min_rtn_f32 ds_max_num_rtn_f32=ds_max_rtn_f32 - 0x3f: - 0x51: - "
        "ds_min_num_f64=ds_min_f64 ds_max_num_f64=ds_max_f64 0x71: - ds_min_num_rtn_f64=ds_min_rtn_f64 "
        "ds_max_num_rtn_f64=ds_max_rtn_f64 0x7a: - - 0x98: ds_cond_sub_u32 ds_sub_clamp_u32 ds_pk_add_f16 "
        "ds_pk_add_bf16 0xa8: ds_cond_sub_rtn_u32 ds_sub_clamp_rtn_u32 ds_pk_add_rtn_f16 ds_pk_add_rtn_bf16 "
        "0xad: - 0xcd: ds_bpermute_fi_b32 0xe0: ds_bvh_stack_push4_pop1_rtn_b32 "
        "ds_bvh_stack_push8_pop1_rtn_b32 ds_bvh_stack_push8_pop2_rtn_b64",
    .names[FLAT] =
        "0x2b: inv wb=inv 0x37: atomic_sub_clamp_u32 0x4f: wbinv=inv atomic_cond_sub_u32 "
        "atomic_min_num_f32=atomic_min_f32 atomic_max_num_f32=atomic_max_f32 load_block store_block "
        "0x57: load_tr_b128 load_tr_b64 atomic_pk_add_f16 atomic_pk_add_bf16 0x73: atomic_ordered_add_b64",
    .names[BUFFER] = "0x2b: - - 0x4f: - 0x53: - - 0x57: - - 0x73: -",
    .names[IMAGE] =
        "0xc: image_atomic_add_uint image_atomic_sub_uint image_atomic_min_int image_atomic_min_uint "
        "image_atomic_max_int image_atomic_max_uint 0x15: image_atomic_inc_uint image_atomic_dec_uint "
        "0x80: image_bvh_dual_intersect_ray image_bvh8_intersect_ray 0x83: image_atomic_add_flt "
        "image_atomic_min_flt image_atomic_max_flt image_atomic_pk_add_f16 image_atomic_pk_add_bf16",
    .names[LDS_DIRECT] = "ds_param_load ds_direct_load",
    .names[EXPORT] = "export",
};
