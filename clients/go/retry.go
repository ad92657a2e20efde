package client

import "encoding/json"

// CreateRun is not among them, since it is safe to repeat only if it has a request id.
var safeToRepeat = []string{
	"GetRun", "ListRuns", "CancelRun", "ListTrials", "GetTrial", "CompareRuns",
	"ListSuites", "ListExercises", "GetExercise", "ApplyEdit", "GradeReply",
}

// retryConfig is a gRPC service config that repeats those calls when the server is away or busy.
func retryConfig() string {
	type object = map[string]any
	var names []object
	for _, method := range safeToRepeat {
		names = append(names, object{"service": "evaluator.v1.EvaluatorService", "method": method})
	}
	policy := object{
		"maxAttempts":          5,
		"initialBackoff":       "0.2s",
		"maxBackoff":           "2s",
		"backoffMultiplier":    2,
		"retryableStatusCodes": []string{"UNAVAILABLE", "RESOURCE_EXHAUSTED"},
	}
	// Maps of strings and numbers always encode.
	config, _ := json.Marshal(object{"methodConfig": []object{{"name": names, "retryPolicy": policy}}})
	return string(config)
}
