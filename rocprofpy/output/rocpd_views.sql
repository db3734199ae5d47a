-- The views that rocprofv3's databases offer, with its column names. In a database of ours ids are unique
-- across processes, so joins need no guid. Joins are outer, so that a row with unknown fields is still shown.

CREATE VIEW processes AS
SELECT p.nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, n.version AS system_version,
    p.guid, p.ppid, p.pid, p.init, p.start, p.end, p.fini, p.command
FROM rocpd_info_process p JOIN rocpd_info_node n ON n.id = p.nid;

CREATE VIEW threads AS
SELECT t.nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, n.version AS system_version,
    t.guid, p.ppid, p.pid, t.tid, t.start, t.end, t.name
FROM rocpd_info_thread t JOIN rocpd_info_process p ON p.id = t.pid JOIN rocpd_info_node n ON n.id = t.nid;

CREATE VIEW code_objects AS
SELECT c.id, c.guid, c.nid, p.pid, a.absolute_index AS agent_abs_index, c.uri, c.load_base, c.load_size,
    c.load_delta, c.storage_type AS storage_type_str, json_extract(c.extdata, '$.size') AS code_object_size,
    json_extract(c.extdata, '$.storage_type') AS storage_type,
    json_extract(c.extdata, '$.memory_base') AS memory_base,
    json_extract(c.extdata, '$.memory_size') AS memory_size
FROM rocpd_info_code_object c
JOIN rocpd_info_process p ON p.id = c.pid LEFT JOIN rocpd_info_agent a ON a.id = c.agent_id;

CREATE VIEW kernel_symbols AS
SELECT s.id, s.guid, s.nid, p.pid, s.code_object_id, s.kernel_name, s.display_name, s.kernel_object,
    s.kernarg_segment_size, s.kernarg_segment_alignment, s.group_segment_size, s.private_segment_size,
    s.sgpr_count, s.arch_vgpr_count, s.accum_vgpr_count,
    json_extract(s.extdata, '$.size') AS kernel_symbol_size, json_extract(s.extdata, '$.kernel_id') AS kernel_id,
    json_extract(s.extdata, '$.kernel_code_entry_byte_offset') AS kernel_code_entry_byte_offset,
    json_extract(s.extdata, '$.formatted_kernel_name') AS formatted_kernel_name,
    json_extract(s.extdata, '$.demangled_kernel_name') AS demangled_kernel_name,
    json_extract(s.extdata, '$.truncated_kernel_name') AS truncated_kernel_name,
    json_extract(s.extdata, '$.kernel_address.handle') AS kernel_address
FROM rocpd_info_kernel_symbol s JOIN rocpd_info_process p ON p.id = s.pid;

-- Calls and markers

CREATE VIEW regions AS
SELECT r.id, r.guid, category.string AS category, name.string AS name, r.nid, p.pid, t.tid, r.start, r.end,
    r.end - r.start AS duration, r.event_id, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id,
    e.extdata, e.call_stack, e.line_info
FROM rocpd_region r
JOIN rocpd_event e ON e.id = r.event_id JOIN rocpd_string category ON category.id = e.category_id
JOIN rocpd_string name ON name.id = r.name_id
JOIN rocpd_info_process p ON p.id = r.pid LEFT JOIN rocpd_info_thread t ON t.id = r.tid;

CREATE VIEW samples AS
SELECT s.id, s.guid, category.string AS category, name.string AS name, track.nid, p.pid, t.tid, s.timestamp,
    s.event_id, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id, e.extdata, e.call_stack, e.line_info
FROM rocpd_sample s
JOIN rocpd_event e ON e.id = s.event_id JOIN rocpd_string category ON category.id = e.category_id
JOIN rocpd_track track ON track.id = s.track_id JOIN rocpd_string name ON name.id = track.name_id
JOIN rocpd_info_process p ON p.id = track.pid LEFT JOIN rocpd_info_thread t ON t.id = track.tid;

CREATE VIEW sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "END", 0 AS duration, event_id,
    stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info
FROM samples;

CREATE VIEW regions_and_samples AS SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;

-- Arguments of calls. They are not recorded, so these are empty.

CREATE VIEW region_args AS
SELECT r.id, r.guid, r.nid, r.pid, a.type, a.name, a.value FROM rocpd_arg a JOIN regions r USING (event_id);

CREATE VIEW events_args AS
SELECT a.event_id, category.string AS category, e.stack_id, e.parent_stack_id, e.correlation_id,
    a.position AS arg_position, a.type AS arg_type, a.name AS arg_name, a.value AS arg_value, e.call_stack,
    e.line_info, a.extdata
FROM rocpd_arg a
JOIN rocpd_event e ON e.id = a.event_id JOIN rocpd_string category ON category.id = e.category_id;

CREATE VIEW stream_args AS
SELECT a.id AS argument_id, a.event_id, a.position AS arg_position, a.type AS arg_type, a.value AS arg_value,
    s.id AS stream_id, s.nid, p.pid, s.name AS stream_name, s.extdata
FROM rocpd_arg a
JOIN rocpd_info_stream s ON a.name = 'stream' AND s.id = json_extract(a.extdata, '$.stream_id')
JOIN rocpd_info_process p ON p.id = s.pid;

-- Kernels and counters

CREATE VIEW kernels AS
SELECT k.id, k.guid, t.tid, category.string AS category, region.string AS region, s.display_name AS name, k.nid,
    p.pid, a.absolute_index AS agent_abs_index, a.logical_index AS agent_log_index,
    a.type_index AS agent_type_index, a.type AS agent_type, s.code_object_id, k.kernel_id, k.dispatch_id,
    k.stream_id, k.queue_id, q.name AS queue, stream.name AS stream, k.start, k.end, k.end - k.start AS duration,
    k.grid_size_x AS grid_x, k.grid_size_y AS grid_y, k.grid_size_z AS grid_z,
    k.workgroup_size_x AS workgroup_x, k.workgroup_size_y AS workgroup_y, k.workgroup_size_z AS workgroup_z,
    k.group_segment_size AS lds_size, k.private_segment_size AS scratch_size, s.arch_vgpr_count AS vgpr_count,
    s.accum_vgpr_count, s.sgpr_count, s.group_segment_size AS static_lds_size,
    s.private_segment_size AS static_scratch_size, e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_kernel_dispatch k
JOIN rocpd_event e ON e.id = k.event_id JOIN rocpd_string category ON category.id = e.category_id
JOIN rocpd_string region ON region.id = k.region_name_id JOIN rocpd_info_kernel_symbol s ON s.id = k.kernel_id
JOIN rocpd_info_process p ON p.id = k.pid LEFT JOIN rocpd_info_thread t ON t.id = k.tid
LEFT JOIN rocpd_info_agent a ON a.id = k.agent_id LEFT JOIN rocpd_info_queue q ON q.id = k.queue_id
LEFT JOIN rocpd_info_stream stream ON stream.id = k.stream_id;

CREATE VIEW pmc_info AS
SELECT c.id, c.guid, c.nid, p.pid, a.absolute_index AS agent_abs_index, c.is_constant, c.is_derived, c.name,
    c.description, c.block, c.expression
FROM rocpd_info_pmc c JOIN rocpd_info_process p ON p.id = c.pid LEFT JOIN rocpd_info_agent a ON a.id = c.agent_id;

CREATE VIEW pmc_events AS
SELECT v.id, v.guid, v.pmc_id, v.event_id, 'KERNEL_DISPATCH' AS category, s.display_name AS name, k.nid, p.pid,
    k.dispatch_id, k.start, k.end, k.end - k.start AS duration, c.name AS counter_name, v.value AS counter_value
FROM rocpd_pmc_event v
JOIN rocpd_info_pmc c ON c.id = v.pmc_id JOIN rocpd_kernel_dispatch k ON k.event_id = v.event_id
JOIN rocpd_info_kernel_symbol s ON s.id = k.kernel_id JOIN rocpd_info_process p ON p.id = k.pid;

CREATE VIEW counters_collection AS
SELECT v.id, k.guid, k.dispatch_id, k.kernel_id, k.event_id, e.correlation_id, e.stack_id, e.parent_stack_id,
    p.pid, t.tid, k.agent_id, a.absolute_index AS agent_abs_index, a.logical_index AS agent_log_index,
    a.type_index AS agent_type_index, a.type AS agent_type, k.queue_id, k.grid_size_x, k.grid_size_y,
    k.grid_size_z, k.grid_size_x * k.grid_size_y * k.grid_size_z AS grid_size, s.display_name AS kernel_name,
    region.string AS kernel_region, k.workgroup_size_x, k.workgroup_size_y, k.workgroup_size_z,
    k.workgroup_size_x * k.workgroup_size_y * k.workgroup_size_z AS workgroup_size,
    k.group_segment_size AS lds_block_size, k.private_segment_size AS scratch_size,
    s.arch_vgpr_count AS vgpr_count, s.accum_vgpr_count, s.sgpr_count, c.name AS counter_name,
    c.symbol AS counter_symbol, c.component, c.description, c.block, c.expression, c.value_type,
    c.id AS counter_id, v.value, k.start, k.end, c.is_constant, c.is_derived, k.end - k.start AS duration,
    'KERNEL_DISPATCH' AS category, k.nid, e.extdata, s.code_object_id
FROM (
    -- The sum is unknown if one instance is.
    SELECT min(id) AS id, event_id, pmc_id, CASE count(value) WHEN count(*) THEN sum(value) END AS value
    FROM rocpd_pmc_event GROUP BY event_id, pmc_id
) v
JOIN rocpd_info_pmc c ON c.id = v.pmc_id JOIN rocpd_kernel_dispatch k ON k.event_id = v.event_id
JOIN rocpd_event e ON e.id = k.event_id JOIN rocpd_string region ON region.id = k.region_name_id
JOIN rocpd_info_kernel_symbol s ON s.id = k.kernel_id JOIN rocpd_info_process p ON p.id = k.pid
LEFT JOIN rocpd_info_thread t ON t.id = k.tid LEFT JOIN rocpd_info_agent a ON a.id = k.agent_id;

-- Memory

CREATE VIEW memory_copies AS
SELECT m.id, m.guid, category.string AS category, m.nid, p.pid, t.tid, m.start, m.end,
    m.end - m.start AS duration, name.string AS name, region.string AS region_name, m.stream_id, m.queue_id,
    stream.name AS stream_name, q.name AS queue_name, m.size,
    dst.name AS dst_device, dst.absolute_index AS dst_agent_abs_index, dst.logical_index AS dst_agent_log_index,
    dst.type_index AS dst_agent_type_index, dst.type AS dst_agent_type, m.dst_address,
    src.name AS src_device, src.absolute_index AS src_agent_abs_index, src.logical_index AS src_agent_log_index,
    src.type_index AS src_agent_type_index, src.type AS src_agent_type, m.src_address,
    e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id
FROM rocpd_memory_copy m
JOIN rocpd_event e ON e.id = m.event_id JOIN rocpd_string category ON category.id = e.category_id
JOIN rocpd_string name ON name.id = m.name_id LEFT JOIN rocpd_string region ON region.id = m.region_name_id
JOIN rocpd_info_process p ON p.id = m.pid LEFT JOIN rocpd_info_thread t ON t.id = m.tid
LEFT JOIN rocpd_info_agent dst ON dst.id = m.dst_agent_id LEFT JOIN rocpd_info_agent src ON src.id = m.src_agent_id
LEFT JOIN rocpd_info_queue q ON q.id = m.queue_id LEFT JOIN rocpd_info_stream stream ON stream.id = m.stream_id;

CREATE VIEW memory_allocations AS
SELECT m.id, m.guid, category.string AS category, m.nid, p.pid, t.tid, m.start, m.end,
    m.end - m.start AS duration, m.type, m.level, a.name AS agent_name, a.absolute_index AS agent_abs_index,
    a.logical_index AS agent_log_index, a.type_index AS agent_type_index, a.type AS agent_type, m.address, m.size,
    m.queue_id, q.name AS queue_name, m.stream_id, stream.name AS stream_name, e.stack_id, e.parent_stack_id,
    e.correlation_id AS corr_id
FROM rocpd_memory_allocate m
JOIN rocpd_event e ON e.id = m.event_id JOIN rocpd_string category ON category.id = e.category_id
JOIN rocpd_info_process p ON p.id = m.pid LEFT JOIN rocpd_info_thread t ON t.id = m.tid
LEFT JOIN rocpd_info_agent a ON a.id = m.agent_id LEFT JOIN rocpd_info_queue q ON q.id = m.queue_id
LEFT JOIN rocpd_info_stream stream ON stream.id = m.stream_id;

CREATE VIEW scratch_memory AS
SELECT id, guid, nid, pid, type AS operation, agent_name, agent_abs_index, agent_log_index, agent_type_index,
    agent_type, queue_id, tid,
    (SELECT json_extract(extdata, '$.flags') FROM rocpd_memory_allocate m WHERE m.id = own.id) AS alloc_flags,
    start, "end", duration, size, address,
    corr_id AS correlation_id, stack_id, parent_stack_id, corr_id, category, '{}' AS event_extdata
FROM memory_allocations own WHERE level = 'SCRATCH';

-- Summaries. Their durations are microseconds, and an average is first cut to whole nanoseconds.

CREATE VIEW top_kernels AS
SELECT name, count(*) AS total_calls, sum(duration) / 1e3 AS total_duration,
    sum(duration) / count(duration) / 1e3 AS average, 1e2 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM kernels GROUP BY name ORDER BY total_duration DESC;

CREATE VIEW top AS
SELECT name, count(*) AS total_calls, sum(duration) / 1e3 AS total_duration,
    sum(duration) / count(duration) / 1e3 AS average, 1e2 * sum(duration) / sum(sum(duration)) OVER () AS percentage
FROM (
    SELECT name, duration FROM kernels
    UNION ALL SELECT name, duration FROM memory_copies
    UNION ALL SELECT name, duration FROM regions
) GROUP BY name ORDER BY total_duration DESC;

CREATE VIEW busy AS
WITH work AS (
    SELECT agent_id, start, "end" FROM rocpd_kernel_dispatch
    UNION ALL SELECT dst_agent_id, start, "end" FROM rocpd_memory_copy
), wall AS (SELECT max("end") - min(start) AS time FROM work)
SELECT w.agent_id, a.type, sum(w.end - w.start) AS GpuTime, wall.time AS WallTime,
    1.0 * sum(w.end - w.start) / wall.time AS Busy
FROM work w JOIN rocpd_info_agent a ON a.id = w.agent_id JOIN wall GROUP BY w.agent_id;
