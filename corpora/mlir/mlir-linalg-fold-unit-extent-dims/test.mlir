// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg-named),transform-interpreter{entry-point=tile_using_for},func.func(linalg-fold-unit-extent-dims),symbol-dce,canonicalize,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<1x1x2x1x1xi8>) -> (tensor<1x3x1x2x1xi32>) {
  %1 = "tosa.const"() {values = dense<-3> : tensor<1x1x2x1x1xi8>} : () -> tensor<1x1x2x1x1xi8>
  %2 = "tosa.const"() {values = dense<93> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %5 = "tosa.conv3d"(%0, %1, %2, %3, %4) {pad = array<i64: 1, 1, 0, 0, 1, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>, local_bound = false, acc_type = i32} : (tensor<1x1x2x1x1xi8>, tensor<1x1x2x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> (tensor<1x3x1x2x1xi32>)
  "func.return"(%5) : (tensor<1x3x1x2x1xi32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<-3> : tensor<1x1x2x1x1xi8>
  %outputs:1 = func.call @main(%input0) : (tensor<1x1x2x1x1xi8>) -> (tensor<1x3x1x2x1xi32>)
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %i2 = arith.constant 0 : index
  %i3 = arith.constant 1 : index
  %i4 = arith.constant 0 : index
  %element = tensor.extract %outputs#0[%i0, %i1, %i2, %i3, %i4] : tensor<1x3x1x2x1xi32>
  %found = arith.extsi %element : i32 to i64
  // CHECK: found
  // CHECK-NEXT: {{^}}111{{$}}
  vector.print str "found\n"
  vector.print %found : i64
  return
}
module @schedules attributes {transform.with_named_sequence, sym_visibility = "private"} {
  transform.named_sequence @loops1(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 1 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops2(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 2 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops3(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 3 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops4(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 4 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops5(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 5 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops6(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 6 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops7(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 7 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops8(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 8 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @loops9(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.structured %op : !transform.any_op {
    ^bb0(%linalg: !transform.any_op):
      %rank = transform.match.structured.rank %linalg : (!transform.any_op) -> !transform.param<i64>
      %wanted = transform.param.constant 9 : i64 -> !transform.param<i64>
      transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
    }
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @tile_using_for(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops1 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:1 = transform.structured.tile_using_for %op tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops2 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops3 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops4 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:3 = transform.structured.tile_using_for %op tile_sizes [2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops5 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:4 = transform.structured.tile_using_for %op tile_sizes [4, 2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops6 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:5 = transform.structured.tile_using_for %op tile_sizes [3, 4, 2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops7 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:5 = transform.structured.tile_using_for %op tile_sizes [0, 3, 4, 2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops8 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:6 = transform.structured.tile_using_for %op tile_sizes [2, 0, 3, 4, 2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops9 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:7 = transform.structured.tile_using_for %op tile_sizes [4, 2, 0, 3, 4, 2, 0, 3, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
        }
      }
    }
    transform.yield
  }
}
