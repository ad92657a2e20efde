// Package client connects to the evaluator service. The messages are in package evaluatorv1.
package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"evaluator.invalid/client/evaluatorv1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Options says how to connect. The zero value suits a server on loopback.
type Options struct {
	// Token is the server's bearer token, if it has one.
	Token string
	// CAFile turns TLS on, and trusts the authority in this PEM file.
	CAFile string
	// Patience is how long Watch tries a lost connection. The default is five minutes.
	Patience time.Duration
	// DialOptions are applied last, so they override ours.
	DialOptions []grpc.DialOption
}

// Client has a method for every RPC, Watch and Export. It is safe for concurrent use.
type Client struct {
	evaluatorv1.EvaluatorServiceClient
	connection *grpc.ClientConn
	patience   time.Duration
}

// Connect takes HOST:PORT, or https://HOST:PORT for TLS with the system's authorities.
// The connection is made by the first call.
func Connect(address string, options Options) (*Client, error) {
	address, secure := strings.CutPrefix(address, "https://")
	transport := insecure.NewCredentials()
	if options.CAFile != "" {
		var err error
		if transport, err = credentials.NewClientTLSFromFile(options.CAFile, ""); err != nil {
			return nil, fmt.Errorf("CAFile %s: %w", options.CAFile, err)
		}
	} else if secure {
		transport = credentials.NewTLS(&tls.Config{})
	}
	dial := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultServiceConfig(retryConfig()),
		// A trial's transcripts can pass the default of 4 MiB.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(256 << 20)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{
				BaseDelay: 200 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 2 * time.Second,
			},
			MinConnectTimeout: 20 * time.Second,
		}),
	}
	if options.Token != "" {
		dial = append(dial, grpc.WithPerRPCCredentials(bearer(options.Token)))
	}
	connection, err := grpc.NewClient(address, append(dial, options.DialOptions...)...)
	if err != nil {
		return nil, err
	}
	if options.Patience == 0 {
		options.Patience = 5 * time.Minute
	}
	return &Client{evaluatorv1.NewEvaluatorServiceClient(connection), connection, options.Patience}, nil
}

// Close ends the connection. Runs go on.
func (c *Client) Close() error {
	return c.connection.Close()
}

type bearer string

func (token bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}

// A server on loopback may have a token and no TLS.
func (bearer) RequireTransportSecurity() bool { return false }
