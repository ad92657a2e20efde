version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  except:
    # Standard methods return the resource itself, as Google's API guidelines ask.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE
  ignore_only:
    # `reject_flagged` became optional, which is the same on the wire. Drop this at the next release.
    FIELD_SAME_CARDINALITY:
      - proto/evaluator/v1/run.proto
