// RUN: mlir-opt %s --pass-pipeline="builtin.module(func.func(tosa-to-linalg),transform-interpreter{entry-point=vectorize},symbol-dce,canonicalize,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},convert-vector-to-scf,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,canonicalize)" \
// RUN: | mlir-runner -e entry --entry-point-result=void --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main(%0: tensor<2x2xi32>, %1: tensor<2x2xi32>) -> (tensor<2x2xi32>) {
  %2 = "tosa.intdiv"(%0, %1) : (tensor<2x2xi32>, tensor<2x2xi32>) -> (tensor<2x2xi32>)
  "func.return"(%2) : (tensor<2x2xi32>) -> ()
}

func.func @entry() {
  %input0 = arith.constant dense<0> : tensor<2x2xi32>
  %input1 = arith.constant dense<[[7, 1], [3, 1]]> : tensor<2x2xi32>
  %outputs:1 = func.call @main(%input0, %input1) : (tensor<2x2xi32>, tensor<2x2xi32>) -> (tensor<2x2xi32>)
  %found = arith.constant 1 : i64
  // CHECK: found
  // CHECK-NEXT: {{^}}1{{$}}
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
  transform.named_sequence @vectorize(%root: !transform.any_op {transform.readonly}) {
    transform.sequence %root : !transform.any_op failures(propagate) {
    ^bb0(%module: !transform.any_op):
      %ops = transform.collect_matching @loops1 in %module : (!transform.any_op) -> !transform.any_op
      transform.foreach %ops : !transform.any_op {
      ^bb1(%next: !transform.any_op):
        transform.sequence %next : !transform.any_op failures(suppress) {
        ^bb2(%op: !transform.any_op):
          %tile, %loops:1 = transform.structured.tile_using_for %op tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:3 = transform.structured.tile_using_for %op tile_sizes [1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:4 = transform.structured.tile_using_for %op tile_sizes [1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:5 = transform.structured.tile_using_for %op tile_sizes [1, 1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:6 = transform.structured.tile_using_for %op tile_sizes [1, 1, 1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:7 = transform.structured.tile_using_for %op tile_sizes [1, 1, 1, 1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 1, 1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:8 = transform.structured.tile_using_for %op tile_sizes [1, 1, 1, 1, 1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 1, 1, 1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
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
          %tile, %loops:9 = transform.structured.tile_using_for %op tile_sizes [1, 1, 1, 1, 1, 1, 1, 2, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %tile vector_sizes [1, 1, 1, 1, 1, 1, 1, 2, 4] {vectorize_nd_extract} : !transform.any_op
        }
      }
    }
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_masked_transfers
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.lower_multi_reduction
    } : !transform.any_op
    transform.yield
  }
}
