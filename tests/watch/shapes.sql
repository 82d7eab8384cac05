-- Queries of many shapes, one a line. The watcher must follow each, at every size of table.
SELECT * FROM trips
FROM trips SELECT fare WHERE fare > 10 LIMIT 3 OFFSET 2
SELECT t.* EXCLUDE (note), s.zone FROM trips t JOIN stations s ON t.station_id = s.station_id
SELECT * RENAME (fare AS price) FROM trips JOIN stations USING (station_id) ORDER BY price DESC LIMIT 5
SELECT * FROM trips t JOIN stations s ON t.station_id = s.station_id JOIN riders r ON r.rider_id = t.rider_id
SELECT rider_id, tier, fare FROM trips FULL JOIN riders USING (rider_id)
SELECT zone, count(trip_id) FROM trips RIGHT JOIN stations USING (station_id) GROUP BY zone
SELECT zone, count(trip_id) FROM stations LEFT JOIN trips USING (station_id) GROUP BY zone
SELECT zone, count(*) FROM stations s LEFT JOIN trips t ON s.station_id = t.station_id AND t.fare > s.docks GROUP BY 1
SELECT a.trip_id, b.trip_id FROM trips a JOIN trips b ON a.rider_id = b.rider_id AND a.trip_id < b.trip_id AND a.day = b.day
SELECT count(*) FROM trips a JOIN trips b ON a.trip_id + 1 = b.trip_id WHERE b.fare > a.fare
SELECT count(*) FROM trips t JOIN stations s ON t.fare BETWEEN s.docks AND s.docks + 1
SELECT count(*) FROM stations, repairs, riders WHERE stations.station_id = repairs.station_id
SELECT t.trip_id, s.zone FROM trips t ASOF JOIN stations s ON t.fare >= s.docks
SELECT plan, sum(fare) / total AS share FROM trips CROSS JOIN (SELECT sum(fare) AS total FROM trips) GROUP BY plan, total
SELECT plan, sum(fare) / sum(sum(fare)) OVER () FROM trips GROUP BY plan
SELECT plan, sum(fare) * 100.0 / (SELECT sum(fare) FROM trips) AS share FROM trips GROUP BY plan ORDER BY share
SELECT rider_id, sum(fare) AS fare FROM trips GROUP BY rider_id HAVING fare > 200 ORDER BY fare DESC
SELECT rider_id, sum(fare) AS fare FROM trips GROUP BY rider_id HAVING sum(fare) > 200 ORDER BY sum(fare) DESC LIMIT 3
SELECT plan FROM trips GROUP BY plan HAVING count(*) > (SELECT count(*) / 3 FROM trips)
SELECT count(*) FROM trips HAVING count(*) > 1
SELECT fare * 2 AS twice, twice + 1 AS more FROM trips WHERE twice > 30 ORDER BY ALL
SELECT date_trunc('month', started) AS month, count(*), sum(fare) FROM trips GROUP BY month ORDER BY month
SELECT year(started) y, quarter(started) q, median(fare), quantile_cont(fare, 0.9), stddev(fare) FROM trips GROUP BY y, q
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY fare), corr(fare, change), count(), geomean(fare) FROM trips
SELECT plan, string_agg(DISTINCT bike, ', ' ORDER BY bike), list(fare ORDER BY fare DESC), any_value(town), first(fare ORDER BY started) FROM trips GROUP BY plan
SELECT count(DISTINCT (plan, bike)), sum(DISTINCT fare), bool_or(fare > 30), max(fare, 3), min_by(trip_id, fare) FROM trips
SELECT plan, arg_max(trip_id, fare), mode(bike), count(*) FILTER (WHERE fare > 10) FROM trips GROUP BY plan
SELECT plan, bike, count(*), grouping(plan) FROM trips GROUP BY CUBE (plan, bike)
SELECT plan, bike, count(*) FROM trips GROUP BY GROUPING SETS ((plan), (bike), ())
SELECT trip_id, fare - lag(fare) OVER w, avg(fare) OVER (w ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM trips WINDOW w AS (PARTITION BY rider_id ORDER BY started)
SELECT * FROM trips QUALIFY row_number() OVER (PARTITION BY rider_id ORDER BY started DESC) = 1
SELECT DISTINCT ON (rider_id) rider_id, fare FROM trips ORDER BY rider_id, started DESC
SELECT DISTINCT ON (rider_id) fare FROM trips ORDER BY rider_id, started DESC
SELECT DISTINCT * FROM trips
SELECT DISTINCT plan, bike FROM trips ORDER BY trips.plan
SELECT plan FROM trips UNION SELECT tier FROM riders ORDER BY 1 LIMIT 4
SELECT 'trips' AS what, count(*) FROM trips UNION ALL SELECT 'riders', count(*) FROM riders
SELECT fare, plan FROM trips UNION ALL BY NAME SELECT credit AS fare FROM riders
(SELECT rider_id FROM trips) INTERSECT (SELECT rider_id FROM riders)
WITH a AS (SELECT * FROM trips WHERE fare > 5), b(who, n) AS (SELECT rider_id, count(*) FROM a GROUP BY 1), unused AS (SELECT 1) SELECT who FROM b JOIN a ON who = rider_id WHERE n > 9
WITH trips AS (SELECT * FROM trips WHERE fare > 5) SELECT count(*) FROM (WITH inside AS (FROM trips) FROM inside)
SELECT trip_id FROM trips t WHERE fare > (SELECT avg(fare) FROM trips u WHERE u.plan = t.plan)
SELECT rider_id, (SELECT count(*) FROM trips t WHERE t.rider_id = r.rider_id) AS n FROM riders r
SELECT * FROM riders r WHERE NOT EXISTS (SELECT * FROM trips t WHERE t.rider_id = r.rider_id AND fare > 39)
SELECT count(*) FROM trips WHERE fare > ALL (SELECT docks FROM stations) AND (plan, bike) IN (SELECT plan, bike FROM trips WHERE fare > 39)
SELECT count(*) FROM trips WHERE started > (SELECT max(started) FROM trips) - INTERVAL 30 DAY
SELECT word, count(*) FROM (SELECT unnest(string_split(note, ' ')) AS word FROM trips) GROUP BY word
SELECT word, count(*) FROM trips, unnest(string_split(note, ' ')) AS parts(word) GROUP BY word
SELECT n, count(trip_id) FROM range(1, 12) AS numbers(n) LEFT JOIN trips ON station_id = n GROUP BY n
SELECT sum(price) FROM trips JOIN (VALUES ('annual', 1), ('casual', 2), ('student', 3)) AS prices(plan, price) USING (plan)
SELECT list_transform([fare, 1], lambda x: x + fare), {'a': fare}.a, town[1:2], town.upper(), fare // 2, -fare FROM trips
SELECT date_diff('day', started, DATE '2025-01-01'), started + INTERVAL (change) DAY, started::TIME, epoch(started) FROM trips
SELECT if(fare > 9, 'high', 'low') AS band, round(100.0 * count(*) / 400, 1) || '%' FROM trips GROUP BY 1
SELECT CASE WHEN sum(fare) > 900 THEN 'many' WHEN sum(fare) > 1 THEN 'few' END, CASE plan WHEN 'annual' THEN 1 ELSE 0 END FROM trips GROUP BY plan
SELECT count(*) FROM trips WHERE 10 < fare AND NOT (plan = 'annual' OR bike SIMILAR TO 'ro.*') AND fare IS NOT NULL AND TRUE
SELECT count(*) FROM trips WHERE note NOT ILIKE '%tyre' AND starts_with(plan, 'a') AND contains(town, 'L') AND (fare > 1) IS TRUE
SELECT count(*) FROM trips WHERE regexp_matches(town, '^\p{Lu}') AND km ~ '\d+' AND started::TIMESTAMPTZ <= '2024-03-30'
SELECT "Plan", TRIPS.fare FROM trips WHERE fare > 1e1 ORDER BY fare DESC NULLS FIRST, 1 LIMIT 1 + 1
SELECT plan, count(*) FROM trips WHERE fare > 1000 AND plan LIKE 'a%' GROUP BY plan ORDER BY 2 DESC LIMIT 1
