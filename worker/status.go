package worker

// Status describes one engine.
type Status struct {
	Name string
	// Remote is true for a [Member] of a fleet.
	Remote bool
	// Live is false while the engine is being restarted, or a member is away. The other
	// fields then describe its last run. A member that is away is listed only while one of
	// its models has no other engine, and for at most [Config.EngineWait].
	Live          bool
	Slots         int
	ExpressSlots  int
	ReservedSlots int
	BusySlots     int
	Restarts      int
	Models        []Model
	// Backend and Kernel are as in the [Offer].
	Backend, Kernel string
}
