// The kernels that several preparations share, as one program.

#include "spmv-csr/prepare/cut.cl"
#include "spmv-csr/prepare/scan.cl"
#include "spmv-csr/prepare/survey.cl"
