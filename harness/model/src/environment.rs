//! The variables that steer OpenCL's drivers and the peers. No others are recorded, since they may hold anything.

use std::collections::BTreeMap;

#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "OCL_", "OPENCL_", "POCL_", "OCLGRIND_", "CLVK_",
    "RUSTICL_", "MESA_", "GALLIUM_", "LP_",
    "CL_CONFIG_", "IGC_", "NEO_", "NEORead", "ZE_",
    "AMD_OCL_", "AMD_COMGR_", "GPU_MAX_", "GPU_DEVICE_", "HSA_", "ROCR_", "HIP_VISIBLE_",
    "CUDA_CACHE_", "CUDA_VISIBLE_", "CUDA_DEVICE_", "CUDA_LAUNCH_", "CUDA_MODULE_", "NVIDIA_TF32_",
    "CUBLAS", "CUDNN_", "CLBLAST_", "OPENBLAS_", "MKL_", "ONEDNN_", "DNNL_", "OMP_", "GOMP_", "KMP_",
];
/// Other programs use these prefixes too.
const SECRETS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"];

/// Those among these variables.
pub fn steering(
    variables: impl IntoIterator<Item = (std::ffi::OsString, std::ffi::OsString)>,
) -> BTreeMap<String, String> {
    let texts = variables.into_iter().map(|pair| <[_; 2]>::from(pair).map(|text| text.to_string_lossy().into_owned()));
    let steers = |[name, _]: &[String; 2]| {
        PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !SECRETS.iter().any(|word| name.contains(word))
    };
    texts.filter(steers).map(<(_, _)>::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_steers_a_driver_is_kept() {
        let names = ["POCL_DEVICES", "HOME", "MESA_API_TOKEN", "NEON_DATABASE_URL", "NEOReadDebugKeys"];
        let kept = super::steering(names.map(|name| (name.into(), "1".into())));
        assert!(kept.keys().eq(["NEOReadDebugKeys", "POCL_DEVICES"]));
    }
}
