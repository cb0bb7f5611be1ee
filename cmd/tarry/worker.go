package main

import "github.com/spf13/cobra"

func newWorker() *cobra.Command { return &cobra.Command{Use: "worker", Hidden: true} }
